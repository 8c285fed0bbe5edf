"""Trains the built-in hand detector, on simulated people only."""
