"""Judges a whole rig: its streams, how far it has moved, and one table of all verdicts."""
