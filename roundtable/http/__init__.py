"""The HTTP door. It translates, and holds no rules."""
