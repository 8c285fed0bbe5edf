"""Many replays at once, on Dask."""
