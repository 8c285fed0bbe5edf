"""`tracking-nodes map`."""

from argparse import Namespace
from contextlib import closing

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.terminal import say


def run(options: Namespace) -> int:
    try:
        from tracking_nodes.ros.remote_node import RemoteNode
    except ImportError as error:
        raise ExpectedError(
            f"map talks to a running node, but {error.name} cannot be imported; source ROS 2 first"
        ) from None
    file = str(options.file.expanduser().absolute())
    with closing(RemoteNode(options.node)) as node:
        say(node.trigger(f"{options.action}_map", "map_file", file))
    return 0
