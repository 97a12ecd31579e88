"""What a person reads when a gate reaches them."""
