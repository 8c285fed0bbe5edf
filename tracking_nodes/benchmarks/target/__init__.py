"""`bench target`: 3D pose errors of `target_locator`."""
