"""The mount between a LiDAR and a camera, from a chessboard that both see."""
