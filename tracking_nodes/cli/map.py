"""`tracking-nodes map`."""

from argparse import Namespace
from contextlib import closing

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.terminal import say


def run(options: Namespace) -> int:
    say(_merge(options) if options.action == "merge" else _ask_node(options))
    return 0


def _merge(options: Namespace) -> str:
    # Here, so that saving does not wait for the algorithms to load.
    from tracking_nodes.api.maps import merge_maps

    maps = options.first, options.second, options.out
    merged = merge_maps(*maps, pose=options.pose, overwrite=options.overwrite)
    pose = ",".join(f"{value:.3f}" for value in merged.first_from_second)
    return f"saved {merged.path}: {merged.summary}; the frame of {options.second} is at {pose}"


def _ask_node(options: Namespace) -> str:
    try:
        from tracking_nodes.ros.remote_node import RemoteNode
    except ImportError as error:
        raise ExpectedError(
            f"map talks to a running node, but {error.name} cannot be imported; source ROS 2 first"
        ) from None
    file = str(options.file.expanduser().absolute())
    with closing(RemoteNode(options.node)) as node:
        return node.trigger(f"{options.action}_map", "map_file", file)
