"""Notes: short lessons in files, in three layers."""
