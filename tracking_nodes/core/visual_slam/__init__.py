"""Visual odometry, place recognition and the map that loop closure keeps."""
