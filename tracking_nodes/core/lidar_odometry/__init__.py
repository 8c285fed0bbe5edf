"""Odometry from a 3D LiDAR, helped by an IMU, a camera and wheels where there are any."""
