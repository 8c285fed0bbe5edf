"""Text files as the TUM benchmark writes them: a record on each line, and `#` for comments."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND, seconds_text

_COLUMNS = "stamp tx ty tz qx qy qz qw"
_SEPARATOR = re.compile(r"\s*,\s*|\s+")
"""Two commas leave an empty field, so that the columns after it keep their places."""


class TextRow(NamedTuple):
    """One line of a text file. Its errors name the file and the line."""

    path: Path
    line: int
    fields: list[str]

    def error(self, problem: str) -> FileError:
        return FileError(f"{self.path}, line {self.line}: {problem}")

    def expect(self, count: int, what: str) -> "TextRow":
        if len(self.fields) != count:
            raise self.error(f"found {len(self.fields)} values, not {count}; write {what}")
        return self

    def numbers(self, first: int = 0, end: int | None = None) -> Array:
        return np.array([self._number(text) for text in self.fields[first:end]])

    def stamp(self, unit: int = SECOND) -> int:
        """The first field, which counts in units of so many nanoseconds."""
        if abs(self._number(self.fields[0])) * unit > 9e18:
            raise self.error(f"{self.fields[0]} is too large for a stamp; check its unit")
        return round(Decimal(self.fields[0]) * unit)

    def pose(self, xyz: Array, xyzw: Array) -> Pose:
        if abs((length := math.hypot(*xyzw)) - 1) > 0.01:
            raise self.error(f"the quaternion's length is {length:.3g}, not 1; check the columns")
        return Pose.from_quaternion(xyz.tolist(), xyzw.tolist())

    def _number(self, text: str) -> float:
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
        raise self.error(f"{text[:40]!r} is not a finite number; correct it, or remove the line")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def read_rows(path: Path) -> list[TextRow]:
    """Fields are separated by spaces, tabs or commas. Blank lines and comments are left out."""
    text = read_text(path)
    if "\0" in text:
        raise FileError(f"{path}, line 1: this is not UTF-8 text; save it as that")
    lines = (line.partition("#")[0].strip().rstrip(", \t") for line in text.split("\n"))
    return [TextRow(path, n, _SEPARATOR.split(line)) for n, line in enumerate(lines, 1) if line]


def in_order(stamps: Sequence[int], poses: Sequence[Pose]) -> Trajectory:
    """Sorted by stamp, with the first pose of any that share one."""
    unique, first = np.unique(np.array(stamps, np.int64), return_index=True)
    return Trajectory(unique, np.array([poses[index].matrix for index in first]).reshape(-1, 4, 4))


def read_tum(path: Path) -> Trajectory:
    rows = [row.expect(8, _COLUMNS) for row in read_rows(path)]
    poses = [row.pose(row.numbers(1, 4), row.numbers(4)) for row in rows]
    return in_order([row.stamp() for row in rows], poses)


def write_tum(path: Path, trajectory: Trajectory) -> None:
    lines = []
    for stamp, matrix in zip(trajectory.stamps, trajectory.poses, strict=True):
        pose = Pose.from_matrix(matrix)
        numbers = (f"{value:.9f}" for value in (*pose.translation, *pose.rotation))
        lines.append(f"{seconds_text(stamp)} {' '.join(numbers)}\n")
    try:
        path.write_text("".join(lines), encoding="utf-8")
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
