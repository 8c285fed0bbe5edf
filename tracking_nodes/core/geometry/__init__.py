"""Boxes, poses and the transform tree."""
