"""`tracking-nodes bench`, which has a file for each suite."""

import importlib
from argparse import Namespace

import cv2


def run(options: Namespace) -> int:
    cv2.setNumThreads(0)
    return importlib.import_module(f"tracking_nodes.cli.bench_{options.suite}").run(options)
