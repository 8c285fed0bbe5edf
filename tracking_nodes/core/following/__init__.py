"""Follows one person: chooses them, keeps their identity, and drives after them."""
