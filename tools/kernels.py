"""Compiles every kernel once. Processes that start together would otherwise each compile them."""

from contextlib import closing

from tracking_nodes.replay.capabilities import CAPABILITIES
from tracking_nodes.sources.open_source import open_source

if __name__ == "__main__":
    for results in CAPABILITIES.values():
        results.CAPABILITY.warm_up()
    with closing(open_source("sim:room")) as simulation:
        simulation.warm_up()
