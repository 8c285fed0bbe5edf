"""What one picture shows, and its form as arrays, which keyframes and map files share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.lidar.surfels import NO_SURFELS
from tracking_nodes.core.vision import calibration_bias
from tracking_nodes.core.vision.features import Features

SURE = 0.1
"""A landmark whose relative depth sigma is below this is well triangulated."""

OBSERVATION = np.dtype(
    [
        ("id", "<i8"),
        ("pixel", "<f4", 2),
        ("inverse_depth", "<f4"),
        # In the view's frame, with its uncertainty along the ray as a share of its distance.
        ("point", "<f4", 3),
        ("uncertainty", "<f4"),
        ("descriptor", "u1", 32),
    ]
)
TABLES = {
    # A view gives its lists by their lengths, and their rows follow one another in their tables.
    "views": np.dtype(
        [
            ("pinhole", "<f8", 6),
            ("inverse_depth_noise", "<f8"),
            ("velocity", "<f8", 6),
            ("biases", "<f8", calibration_bias.COUNT),
            ("lag", "<f8"),
            ("features", "<i8"),
            ("observations", "<i8"),
            ("coarse_depth", "<i8", 2),
        ]
    ),
    "features": np.dtype([("pixel", "<f4", 2), ("level", "u1"), ("descriptor", "u1", 32)]),
    "observations": OBSERVATION,
    "coarse_depths": np.dtype("<f2"),
}


class KeyframeView(NamedTuple):
    pinhole: Pinhole
    inverse_depth_noise: float
    velocity: Array
    biases: Array
    lag: float
    """Seconds from the picture to the depth image that the coarse depth map was made of."""
    features: Features
    observations: Array
    """Of the landmarks that odometry found in it, as `OBSERVATION`."""
    coarse_depth: Array
    surfels: Array = NO_SURFELS
    """What a LiDAR saw. Its views have nothing else, and a camera's have none."""

    @classmethod
    def of_lidar(cls, surfels: Array) -> "KeyframeView":
        lens, biases = Pinhole(1.0, 1.0, 0.0, 0.0, 0, 0), np.zeros(calibration_bias.COUNT)
        none = np.zeros(0, TABLES["features"])
        features = Features(none["pixel"], none["level"], none["descriptor"])
        lists = features, np.zeros(0, OBSERVATION), np.zeros((0, 0), np.float16), surfels
        return cls(lens, 0.0, np.zeros(6), biases, 0.0, *lists)

    @property
    def lidar(self) -> bool:
        return len(self.surfels) > 0

    @property
    def depth(self) -> float:
        """The median distance of what it shows."""
        distances = np.linalg.norm(
            (self.surfels if self.lidar else self.observations)["point"], axis=1
        )
        return float(np.median(distances)) if len(distances) else 1.0

    def converted(self, unit: float, first_id: int) -> "KeyframeView":
        """With its lengths multiplied by `unit`, and its ids counted from `first_id`."""
        observations = self.observations.copy()
        observations["point"] *= unit
        observations["id"] += first_id
        return self._replace(
            observations=observations, velocity=self.velocity * np.repeat((unit, 1), 3)
        )


def to_tables(views: Sequence[KeyframeView]) -> dict[str, Array]:
    """Of at least one view."""
    rows = [
        (*v[:5], len(v.features.pixels), len(v.observations), v.coarse_depth.shape) for v in views
    ]
    features = np.zeros(sum(len(view.features.pixels) for view in views), TABLES["features"])
    for part, name in enumerate(("pixel", "level", "descriptor")):
        features[name] = np.concatenate([view.features[part] for view in views])
    return {
        "views": np.array(rows, TABLES["views"]),
        "features": features,
        "observations": np.concatenate([view.observations for view in views]),
        "coarse_depths": np.concatenate([view.coarse_depth.ravel() for view in views]),
    }


def from_tables(tables: Mapping[str, Array]) -> list[KeyframeView]:
    """Raises ValueError if the tables do not fit together."""
    rows, views = tables["views"], []
    for row, features, observations, coarse_depth in zip(
        rows,
        split(tables["features"], rows["features"]),
        split(tables["observations"], rows["observations"]),
        split(tables["coarse_depths"], rows["coarse_depth"].prod(axis=1)),
        strict=True,
    ):
        lens, noise, velocity, known, lag, _, _, shape = row.item()
        fx, fy, cx, cy, width, height = lens.tolist()
        pinhole = Pinhole(fx, fy, cx, cy, int(width), int(height))
        found = Features(*(features[name].copy() for name in ("pixel", "level", "descriptor")))
        lists = found, observations.copy(), coarse_depth.reshape(shape).copy()
        views.append(KeyframeView(pinhole, noise, velocity.copy(), known.copy(), lag, *lists))
    return views


def split(table: Array, lengths: Array) -> list[Array]:
    if lengths.sum() != len(table) or (lengths < 0).any():
        raise ValueError("a table is incomplete")
    return np.split(table, np.cumsum(lengths))[:-1]
