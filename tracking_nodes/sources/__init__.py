"""Bags, videos, image folders and the simulator, all as one stream of stamped readings."""
