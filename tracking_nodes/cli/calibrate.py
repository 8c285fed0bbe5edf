"""`tracking-nodes calibrate`, which has a file for each kind."""

import importlib
from argparse import Namespace


def run(options: Namespace) -> int:
    kind = options.kind.replace("-", "_")
    return importlib.import_module(f"tracking_nodes.cli.calibrate_{kind}").run(options)
