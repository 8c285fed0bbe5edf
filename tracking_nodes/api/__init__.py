"""The Python API. `tracking_nodes` exports its names."""
