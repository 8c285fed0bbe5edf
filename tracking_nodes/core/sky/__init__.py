"""Telescope images: targets among stars, and Hartmann spots."""
