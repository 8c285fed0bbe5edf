"""`dense_map`: an occupancy grid and a coloured cloud from RGB-D, stereo or a 3D LiDAR."""
