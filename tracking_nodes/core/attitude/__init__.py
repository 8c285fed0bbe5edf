"""Orientation from a gyro, gravity and visual odometry."""
