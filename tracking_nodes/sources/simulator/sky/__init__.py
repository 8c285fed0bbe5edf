"""Simulated telescope images."""
