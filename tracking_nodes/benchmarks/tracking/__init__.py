"""`bench tracking`: OTB's success and precision, beside OpenCV's trackers."""
