"""The executables. Each imports its node late, so that Ctrl-C is clean from the first moment."""

import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.imports import long_lived, skip_numpy_tools


def __getattr__(name: str) -> Callable[[], int]:
    """Each node's entry point, such as `tracking_nodes.nodes.main:tracker`."""
    if name not in registry.NODES:
        raise AttributeError(name)
    return partial(main, name)


def composed() -> int:
    """`composed NODE,NODE --ros-args ...` runs those nodes in one process."""
    known = [name for name in registry.NODES if name != "player"]
    given = " ".join(takewhile(lambda word: not word.startswith("-"), sys.argv[1:]))
    names = given.replace(",", " ").split()
    if not names or not set(names) <= set(known):
        sys.exit(f"composed: cannot run {given!r}; name some of {','.join(known)}")
    return main(",".join(names))


def main(name: str, node_class: Callable[[str], Any] = registry.node) -> int:
    """`name` is a node's, or several with commas between them."""
    for number in (signal.SIGINT, signal.SIGTERM):
        # Until `run` takes the signals over, there is nothing to tidy.
        signal.signal(number, lambda *_: os._exit(0))
    # The matrices here are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with long_lived():
            skip_numpy_tools()
            from tracking_nodes.ros.run import run

        kinds = {one: node_class(one) for one in name.split(",")}
    except ModuleNotFoundError as error:
        sys.exit(
            f"{name}: {sys.executable} cannot import {error.name}; nodes need a sourced ROS 2 "
            "distro and the robot install in docs/install.md"
        )
    return run(kinds)


if __name__ == "__main__":
    sys.exit(main(sys.argv.pop(1)))
