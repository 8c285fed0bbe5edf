"""Following one object through a camera's images."""
