"""CuredVerdict what moves in a camera's images."""
