"""`bench motion`: CDnet's F-measure, beside OpenCV's background subtractors."""
