"""A robot with a planar scanner on a floor of straight walls. It is cheap to simulate."""
