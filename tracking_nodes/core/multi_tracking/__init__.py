"""Multi-object tracking: an identity for every detected object, in every image."""
