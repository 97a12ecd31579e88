"""What every room needs. Standard library only."""
