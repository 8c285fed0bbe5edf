"""`bench fusion`: tracked objects against labels, beside Open3D."""
