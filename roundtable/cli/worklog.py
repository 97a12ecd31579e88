"""The work log."""
