"""The global map: place recognition, loop verification and global optimisation."""
