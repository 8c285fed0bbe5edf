"""The `tf_tree` node: publishes the mounts, and diagnoses the whole tree."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tracking_nodes.core.diagnostics import Diagnostic
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.geometry.tree_check import TreeCheck, TreeParameters
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.checkpoint import Checkpoint
from tracking_nodes.ros.base_node import BaseNode
from tracking_nodes.ros.distro import TfBroadcaster
from tracking_nodes.storage.mounts import read_mounts

_FORMING = 2
"""Seconds in which the first moving edges may leave a gap: odometry listens before it sends."""


class TfTreeNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("tf_tree", TreeParameters.specs())
        self._check = TreeCheck(TreeParameters.pick(self.values))
        self._static = TfBroadcaster(self, static=True)
        self._mounts: list[Edge] = []
        self._formed, self._newest = 0, -1
        self._forming_until = 0.0
        self.reset()
        self.listen_to_tf(self._take)
        self.mind_restarts(Checkpoint())

    def reset(self) -> None:
        self._load(self._check.parameters.mounts_file)
        self._check.forget_moving()

    def reconfigure(self, changes: dict[str, Any]) -> None:
        if "mounts_file" in changes:
            self._load(changes["mounts_file"])
        self._check.parameters = replace(self._check.parameters, **changes)

    def diagnostics(self) -> list[Diagnostic]:
        now = time.monotonic()
        excused = "chain" if now < self._forming_until else None
        return [one for one in self._check.diagnostics(now) if one.subject != excused]

    def figures(self) -> Mapping[str, object]:
        parents = {f"parent of {child}": parent for child, parent in self._check.parents.items()}
        return {"mounts": len(self._mounts), **parents}

    def _take(self, edge: Edge) -> None:
        self._check.add(edge, time.monotonic())
        if not edge.static:
            self._formed = self._formed or edge.stamp + _FORMING * SECOND
            if self._newest < edge.stamp < self._formed:
                self._forming_until = time.monotonic() + _FORMING
            self._newest = max(self._newest, edge.stamp)

    def _load(self, name: str) -> None:
        """A faulty file raises before anything changes."""
        mounts = read_mounts(Path(name)) if name else []
        if mounts != self._mounts:
            self._mounts = mounts
            self._check.set_mounts(mounts)
            self._static.send(mounts)
