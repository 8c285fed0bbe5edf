"""The detector's mean average precision, for `bench target` and for training."""
