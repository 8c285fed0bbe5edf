"""`tracking-nodes bench`, which runs a folder of `benchmarks/`."""

import importlib
from argparse import Namespace

import cv2


def run(options: Namespace) -> int:
    cv2.setNumThreads(0)
    return importlib.import_module(f"tracking_nodes.benchmarks.{options.suite}.tables").run(options)
