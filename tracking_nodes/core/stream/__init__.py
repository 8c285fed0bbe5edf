"""Stamped readings, and how they reach a capability: matching, waiting for TF, rewinds."""
