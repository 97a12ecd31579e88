"""A checkout's files and git state."""
