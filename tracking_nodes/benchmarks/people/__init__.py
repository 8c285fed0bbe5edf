"""`multi_tracker` on pedestrian sequences in the MOTChallenge layout."""
