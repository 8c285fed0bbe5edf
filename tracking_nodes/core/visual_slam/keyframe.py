"""What odometry tells loop closure, and its form as the bytes of `vo/keyframe`."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.visual_slam.features import Features

VERSION = 1
SURE = 0.1
"""A landmark in less doubt than this is well placed."""

SIGHTING = np.dtype(
    [
        ("id", "<i8"),
        ("pixel", "<f4", 2),
        ("nearness", "<f4"),
        # In the view's frame, with its doubt along the ray as a share of its distance.
        ("point", "<f4", 3),
        ("doubt", "<f4"),
        ("descriptor", "u1", 32),
    ]
)


class View(NamedTuple):
    """What one picture shows."""

    pinhole: Pinhole
    nearness_noise: float
    velocity: Array
    flaws: Array
    features: Features
    sightings: Array
    """Of the landmarks that odometry found in it, as `SIGHTING`."""
    relief: Array
    lag: float
    """Seconds from the picture to the depth image that the relief was made of."""

    @property
    def depth(self) -> float:
        """The median distance of what it shows."""
        distances = np.linalg.norm(self.sightings["point"], axis=1)
        return float(np.median(distances)) if len(distances) else 1.0

    def converted(self, unit: float, first_id: int) -> "View":
        """With its lengths multiplied by `unit`, and its ids counted from `first_id`."""
        sightings = self.sightings.copy()
        sightings["point"] *= unit
        sightings["id"] += first_id
        return self._replace(sightings=sightings, velocity=self.velocity * np.repeat((unit, 1), 3))


class Sketch(NamedTuple):
    """A frame as the local map has it. Lengths are in that map's unit."""

    stamp: int
    segment: int
    """Goes up whenever tracking broke off and a new local map was started."""
    number: int
    """Of the keyframe; for a query, of the keyframe nearest to it."""
    query: bool
    """A query shows where the camera is, and adds nothing to the map."""
    world_from_view: Array
    view: View
    revised: Array
    """The numbers of the recent keyframes, and below their present poses."""
    revised_poses: Array


class Keyframe(NamedTuple):
    sketch: Sketch
    run: int
    """Changes when odometry starts afresh, and with it the meaning of all numbers and ids."""
    resumed: int
    """The stamp since which `odom` has followed the camera without a gap."""
    metric: bool
    unit: float
    """The length in `odom` of the local map's unit."""
    odom_from_base: Array
    base_from_view: Array


def encode(keyframe: Keyframe) -> bytes:
    sketch, view = keyframe.sketch, keyframe.sketch.view
    parts = {**keyframe._asdict(), **sketch._asdict(), **view._asdict(), **view.features._asdict()}
    del parts["sketch"], parts["view"], parts["features"]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, value in {**parts, "version": VERSION}.items():
            # Not `np.savez`, which may date its entries: equal keyframes give equal bytes.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as entry:
                np.lib.format.write_array(entry, np.asarray(value))
    return content.getvalue()


def decode(data: bytes) -> Keyframe:
    try:
        with np.load(io.BytesIO(data)) as archive:
            parts: dict[str, Any] = {name: archive[name] for name in archive.files}
        parts = {name: part if part.ndim else part.item() for name, part in parts.items()}
        if parts["version"] != VERSION:
            raise DataError(
                f"a keyframe is of version {parts['version']}, not {VERSION}; "
                "run visual_odometry and loop_closure from the same release"
            )
        parts["pinhole"] = as_pinhole(parts["pinhole"])
        for name, kind in (("features", Features), ("view", View), ("sketch", Sketch)):
            parts[name] = _pick(kind, parts)
        return _pick(Keyframe, parts)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, OSError):
        raise DataError("a keyframe is damaged, or was not sent by visual_odometry") from None


def as_pinhole(numbers: Array) -> Pinhole:
    fx, fy, cx, cy, width, height = numbers.tolist()
    return Pinhole(fx, fy, cx, cy, int(width), int(height))


def _pick(kind: Any, parts: Mapping[str, Any]) -> Any:
    return kind(*(parts[name] for name in kind._fields))
