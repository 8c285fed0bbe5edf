"""Broadcasts a node's moving edges, and knows them again when they come back on /tf."""

from dataclasses import replace

from rclpy.node import Node

from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.timeline import REWIND
from tracking_nodes.ros.distro import TfBroadcaster

_REMEMBERED = 1000


class OwnEdges:
    """The pose is compared too, since a rival may use the same frames and stamps."""

    def __init__(self, node: Node) -> None:
        self._broadcaster = TfBroadcaster(node, static=False)
        self._sent: dict[Edge, None] = {}
        self._stamps: dict[str, int] = {}

    def send(self, edge: Edge) -> None:
        """Raises DataError for an edge that tf2 would refuse."""
        last = self._stamps.get(edge.child)
        # tf2 complains of a stamp that it already has. One far back begins a new pass.
        if last is not None and last - REWIND < edge.stamp <= last:
            return
        edge, self._stamps[edge.child] = replace(edge, static=False), edge.stamp
        self._sent[edge.checked()] = None
        if len(self._sent) > _REMEMBERED:
            del self._sent[next(iter(self._sent))]
        self._broadcaster.send([edge])

    def __contains__(self, checked: Edge) -> bool:
        return checked in self._sent
