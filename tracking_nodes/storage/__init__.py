"""The files that users write or keep: parameters, mounts, bags."""
