"""Bags, videos, image folders, data sets and the simulator, as one stream of stamped readings."""
