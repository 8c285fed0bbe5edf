"""Articulated people and hands made of capsules, for gestures before a camera."""
