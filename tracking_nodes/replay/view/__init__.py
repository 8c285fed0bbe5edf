"""A result bag in a viewer: Rerun, and a layout for Foxglove."""
