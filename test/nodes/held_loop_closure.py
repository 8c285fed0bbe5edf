"""The `loop_closure` node, with its long work held up by files in the folder `HOLD`.

Each piece of work writes its process id to `NAME.began`, and goes on when `NAME.go` exists.
"""

import os
import sys
import time
from functools import partial
from pathlib import Path


def held(name, function, *arguments):
    folder = Path(os.environ["HOLD"])
    (folder / name).write_text(str(os.getpid()))
    (folder / name).rename(folder / f"{name}.began")
    while not (folder / f"{name}.go").exists():
        time.sleep(0.01)
    return function(*arguments)


if __name__ == "__main__":
    # By its module's name, under which the worker process can find it too.
    from held_loop_closure import held as importable

    from tracking_nodes.core.loop_closure import loop_closure as core
    from tracking_nodes.nodes import main
    from tracking_nodes.storage import visual_map

    core.correct = partial(importable, "correct", core.correct)
    visual_map.write_map = partial(importable, "save", visual_map.write_map)
    visual_map.read_map = partial(importable, "load", visual_map.read_map)
    sys.exit(main.loop_closure())
