"""`tracking-nodes bench`, which has a file for each suite."""

import importlib
from argparse import Namespace


def run(options: Namespace) -> int:
    return importlib.import_module(f"tracking_nodes.cli.bench_{options.suite}").run(options)
