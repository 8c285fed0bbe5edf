"""Makes the detector's model. Only `network`, `export` and `trainer` need PyTorch."""
