"""Gates in the journal, their views and queries."""
