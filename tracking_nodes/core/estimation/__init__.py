"""Kalman filters, bundle adjustment and the pose graph."""
