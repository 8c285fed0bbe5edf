"""A simulated camera that flies after a flat target."""
