"""Compiles every kernel once. Processes that start together would otherwise each compile them."""

from contextlib import closing

from tracking_nodes import registry
from tracking_nodes.sources.open_source import open_source

if __name__ == "__main__":
    for name in registry.CAPABILITIES:
        registry.capability(name).warm_up()
    for name in ("sim:room", "sim:gestures"):
        with closing(open_source(name)) as simulation:
            simulation.warm_up()
