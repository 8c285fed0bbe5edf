"""`bench sky`: faint targets and Hartmann centroids, beside SEP."""
