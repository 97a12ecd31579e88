"""Typed entries that a repository keeps as Markdown files, and all that is computed from them."""
