"""A robot in furnished scenes, with known truth."""
