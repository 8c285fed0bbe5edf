"""Finding what moves in a camera's images."""
