"""What one picture shows, and its form as arrays, which keyframes and map files share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.visual_slam import flaws
from tracking_nodes.core.visual_slam.features import Features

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
TABLES = {
    # A view gives its lists by their lengths, and their rows follow one another in their tables.
    "views": np.dtype(
        [
            ("pinhole", "<f8", 6),
            ("nearness_noise", "<f8"),
            ("velocity", "<f8", 6),
            ("flaws", "<f8", flaws.COUNT),
            ("lag", "<f8"),
            ("features", "<i8"),
            ("sightings", "<i8"),
            ("relief", "<i8", 2),
        ]
    ),
    "features": np.dtype([("pixel", "<f4", 2), ("level", "u1"), ("descriptor", "u1", 32)]),
    "sightings": SIGHTING,
    "reliefs": np.dtype("<f2"),
}


class View(NamedTuple):
    pinhole: Pinhole
    nearness_noise: float
    velocity: Array
    flaws: Array
    lag: float
    """Seconds from the picture to the depth image that the relief was made of."""
    features: Features
    sightings: Array
    """Of the landmarks that odometry found in it, as `SIGHTING`."""
    relief: Array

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


def to_tables(views: Sequence[View]) -> dict[str, Array]:
    """Of at least one view."""
    rows = [(*v[:5], len(v.features.pixels), len(v.sightings), v.relief.shape) for v in views]
    features = np.zeros(sum(len(view.features.pixels) for view in views), TABLES["features"])
    for part, name in enumerate(("pixel", "level", "descriptor")):
        features[name] = np.concatenate([view.features[part] for view in views])
    return {
        "views": np.array(rows, TABLES["views"]),
        "features": features,
        "sightings": np.concatenate([view.sightings for view in views]),
        "reliefs": np.concatenate([view.relief.ravel() for view in views]),
    }


def from_tables(tables: Mapping[str, Array]) -> list[View]:
    """Raises ValueError if the tables do not fit together."""
    rows, views = tables["views"], []
    for row, features, sightings, relief in zip(
        rows,
        split(tables["features"], rows["features"]),
        split(tables["sightings"], rows["sightings"]),
        split(tables["reliefs"], rows["relief"].prod(axis=1)),
        strict=True,
    ):
        lens, noise, velocity, known, lag, _, _, shape = row.item()
        fx, fy, cx, cy, width, height = lens.tolist()
        pinhole = Pinhole(fx, fy, cx, cy, int(width), int(height))
        found = Features(*(features[name].copy() for name in ("pixel", "level", "descriptor")))
        lists = found, sightings.copy(), relief.reshape(shape).copy()
        views.append(View(pinhole, noise, velocity.copy(), known.copy(), lag, *lists))
    return views


def split(table: Array, lengths: Array) -> list[Array]:
    if lengths.sum() != len(table) or (lengths < 0).any():
        raise ValueError("a table is incomplete")
    return np.split(table, np.cumsum(lengths))[:-1]
