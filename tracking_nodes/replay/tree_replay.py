"""`tf_tree` on a recording: the same diagnosis, on the recording's clock."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.geometry.tree_check import TreeCheck, TreeParameters
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.replay.report import Section
from tracking_nodes.storage.mounts import read_mounts

_PERIOD = 0.5


class TreeReplay:
    def __init__(self, values: Mapping[str, Any], start: int) -> None:
        parameters = TreeParameters.pick(values)
        self.mounts = read_mounts(Path(parameters.mounts_file)) if parameters.mounts_file else []
        self._check = TreeCheck(parameters)
        self._check.set_mounts(self.mounts)
        self._start = start
        self._now = self._checked = 0.0
        self._found: dict[str, str] = {}

    def advance(self, time: int) -> None:
        self._now = (time - self._start) / SECOND
        if self._now - self._checked >= _PERIOD:
            self._checked = self._now
            for subject, text in self._diagnostics().items():
                # The chain is judged at the end, because a recording starts with parts of it.
                if subject != "chain":
                    self._found.setdefault(subject, f"{self._now:.1f} s in, {text}")

    def add(self, edge: Edge) -> None:
        self._check.add(edge, self._now)

    def problems(self) -> list[str]:
        return list((self._diagnostics() | self._found).values())

    def section(self) -> Section:
        return tree_section(self._check.parents)

    def _diagnostics(self) -> dict[str, str]:
        return {
            one.subject: one.in_replay or one.text for one in self._check.diagnostics(self._now)
        }


def tree_section(parents: Mapping[str, str]) -> Section:
    return Section("tf_tree", {"Parent of each frame": parents})
