"""Faults injected into recordings, and whether the nodes name them."""
