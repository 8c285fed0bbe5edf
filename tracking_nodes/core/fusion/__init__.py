"""LiDAR and camera fusion."""
