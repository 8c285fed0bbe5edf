"""Hands and their gestures, from planar scanners and a camera."""
