"""A robot in a furnished room, with known truth."""
