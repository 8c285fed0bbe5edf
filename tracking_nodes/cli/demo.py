"""`tracking-nodes demo`."""

from argparse import Namespace

from tracking_nodes.cli.replay import conclude
from tracking_nodes.demo.run import run_demo
from tracking_nodes.replay.results_folder import fresh_folder


def run(options: Namespace) -> int:
    return conclude(*run_demo(options.out or fresh_folder("demo"), options.live, options.overwrite))
