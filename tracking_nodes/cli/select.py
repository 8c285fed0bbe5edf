"""`tracking-nodes select`."""

from argparse import Namespace
from contextlib import closing

from tracking_nodes.api.selecting import select_box
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.terminal import say


def run(options: Namespace) -> int:
    try:
        from tracking_nodes.ros.remote_tracker import RemoteTracker
    except ImportError as error:
        raise ExpectedError(
            f"select talks to a running tracker, but {error.name} cannot be imported; source ROS 2 "
            "first, or use `replay --select` on a recording"
        ) from None
    with closing(RemoteTracker(options.namespace, options.image)) as tracker:
        tracker.connect()
        image, box = select_box(tracker.newest)
        tracker.start(image, box)
    say(f"Started the tracker at {[round(side) for side in box]}")
    return 0
