"""Visual odometry: KLT tracking against a local map, with local bundle adjustment."""
