"""A simulated touch wall: a screen, people at it, two planar scanners and a camera."""
