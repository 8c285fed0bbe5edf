"""Runs the nodes that a source can feed, for their verdicts on the rig."""
