"""Maps a floor from planar scans, and finds the robot in a map."""
