"""Knowledge entries."""
