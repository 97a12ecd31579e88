"""Wiring and workers."""
