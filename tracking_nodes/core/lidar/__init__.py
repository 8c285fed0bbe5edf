"""What the nodes that read a LiDAR or a planar scanner share: sweeps and their timing."""
