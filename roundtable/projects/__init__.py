"""Which project a checkout is, and which policy holds there."""
