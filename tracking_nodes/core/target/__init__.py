"""A flat target in space, seen by one camera."""
