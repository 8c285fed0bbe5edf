"""CARMEN logs, plain or compressed: the front laser's scans, and the odometry stored with each."""

import bz2
import gzip
import math
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Reading, Scan, Transforms
from tracking_nodes.messages.convert import message_type
from tracking_nodes.sources.source import Entry, Source, Topic, ready
from tracking_nodes.storage.tum_file import TextRow

BASE, LASER = "base_link", "laser"

_NO_RETURN = 80.0
"""SICK scanners report about 81.8 m for a ray that met nothing."""
_OLD, _NEW = "FLASER", "ROBOTLASER1"
_OPENERS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open}


class _Record(NamedTuple):
    scan: Scan
    odom_from_base: Pose
    base_from_laser: Pose | None


class Carmen(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path), "CARMEN log")
        self._settings: dict[str, float] = {}
        found: dict[str, dict[int, _Record]] = {_OLD: {}, _NEW: {}}
        damaged = []
        for number, line in enumerate(self._lines(path), 1):
            row = TextRow(path, number, line.split())
            try:
                if row.fields[:1] == ["PARAM"]:
                    self._take_setting(row)
                elif row.fields and row.fields[0] in found:
                    record = self._old(row) if row.fields[0] == _OLD else _new(row)
                    found[row.fields[0]].setdefault(record.scan.stamp, record)
            except FileError as error:
                damaged.append(error)
        # Some logs hold each scan in both forms. Stamps step back now and then.
        records = max(found[_NEW], found[_OLD], key=len)
        self._records = [records[stamp] for stamp in sorted(records)]
        if not records:
            cause = (
                damaged
                or self.notes
                or [f"{path} holds no {_OLD} or {_NEW} line of a CARMEN log in UTF-8"]
            )
            raise FileError(str(cause[0]))
        if damaged:
            self.note(f"{len(damaged)} damaged lines are left out; the first is {damaged[0]}")
        self.start, self.end = min(records), max(records)
        offset = Pose((self._settings.get("robot_frontlaser_offset", 0.0), 0.0, 0.0))
        self._mount = Edge(BASE, LASER, self._records[0].base_from_laser or offset)
        for name, kind, count in (
            ("/tf_static", Transforms, 1),
            ("/tf", Transforms, len(records)),
            ("/scan", Scan, len(records)),
        ):
            self.topics[name] = Topic(name, message_type(kind), count, kind)

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for name, reading in self._readings():
            if name in topics and reading.stamp >= start:
                yield Entry(self.topics[name], reading.stamp, ready(reading))

    def _readings(self) -> Iterator[tuple[str, Reading]]:
        yield "/tf_static", Transforms(self.start, "", (self._mount,))
        for scan, odom_from_base, _ in self._records:
            edge = Edge("odom", BASE, odom_from_base, scan.stamp, static=False)
            yield "/tf", Transforms(scan.stamp, "", (edge,))
            yield "/scan", scan

    def _lines(self, path: Path) -> Iterator[str]:
        opener = _OPENERS.get(path.suffix.lower(), open)
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as text:
            try:
                yield from text
            except (EOFError, OSError, zlib.error) as error:
                self.note(f"{path} is cut short or damaged, and is read up to there: {error}")

    def _take_setting(self, row: TextRow) -> None:
        name = "".join(row.fields[1:2])
        if name in ("robot_frontlaser_offset", "robot_front_laser_max") and row.fields[2:]:
            self._settings[name] = float(row.numbers(2, 3)[0])

    def _old(self, row: TextRow) -> _Record:
        """FLASER count ranges... laser pose, odometry pose, stamp host stamp: half a circle."""
        count = _count(row, 1)
        row.expect(count + 11, f"{count} ranges, two poses, a stamp, a host and a stamp")
        limit = self._settings.get("robot_front_laser_max", _NO_RETURN)
        # 180 and 360 rays are 181 and 361 without the last.
        step = math.pi / max(count - count % 2, 1)
        return _Record(_scan(row, 2, count, -math.pi / 2, step, limit), _pose(row, -6), None)


def _new(row: TextRow) -> _Record:
    """ROBOTLASER1 states its own angles, and has remissions after its ranges."""
    count = _count(row, 8)
    poses = 10 + count + _count(row, 9 + count)
    if len(row.fields) < poses + 9:
        raise row.error("it ends before its poses and stamps")
    first, _, step, limit = row.numbers(2, 6).tolist()
    laser, robot = _pose(row, poses), _pose(row, poses + 3)
    return _Record(_scan(row, 9, count, first, step, limit), robot, robot.inverse() @ laser)


def _count(row: TextRow, at: int) -> int:
    if not "".join(row.fields[at : at + 1]).isdecimal():
        raise row.error(f"value {at + 1} should be a count")
    return int(row.fields[at])


def _pose(row: TextRow, at: int) -> Pose:
    x, y, yaw = row.numbers(at, at + 3).tolist()
    return Pose.from_rpy((x, y, 0), (0, 0, yaw))


def _scan(row: TextRow, at: int, count: int, first: float, step: float, limit: float) -> Scan:
    try:
        ranges = np.array(row.fields[at : at + count], np.float32)
    except ValueError:
        raise row.error("one of its ranges is not a number") from None
    limit = min(limit, _NO_RETURN)
    ranges[ranges >= limit] = np.inf
    return Scan(
        row._replace(fields=row.fields[-3:]).stamp(), LASER, ranges, first, step, 0, 0, limit
    )
