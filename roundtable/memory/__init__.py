"""What a project knows: imported records and past decisions."""
