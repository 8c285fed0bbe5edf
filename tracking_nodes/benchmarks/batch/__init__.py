"""Batches of replays: their speed, and their results when a worker is killed."""
