"""`bench dense`: the grid against simulated truth, and its cost beside Open3D's TSDF."""
