"""`tracking-nodes compile`."""

import time
from argparse import Namespace

from tracking_nodes.api.compiling import compile_steps
from tracking_nodes.core.compiled import LOG
from tracking_nodes.terminal import say


def run(options: Namespace) -> int:
    steps = compile_steps(options.nodes or ())
    LOG.disabled = True
    try:
        for number, (name, step) in enumerate(steps, 1):
            began = time.monotonic()
            step()
            say(f"[{number}/{len(steps)}] {name}: {time.monotonic() - began:.0f} s")
    finally:
        LOG.disabled = False
    return 0
