"""Walkers on an open floor, as objects and as a scan, before a robot that stays at the origin."""

import numpy as np

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Box3D, Boxes, Boxes3D, Detection, Point, Scan

FRAME = "base_link"
ANGLES = -np.pi + np.arange(720) * np.pi / 360


def stamp_of(tick):
    return 100 * SECOND + tick * SECOND // 10


def objects(tick, people, label="person"):
    """`people` are complex places by id."""
    boxes = (
        Box3D(Pose((complex(at).real, complex(at).imag, 0.9)), (0.4, 0.4, 1.8), 1.0, label, name)
        for name, at in people.items()
    )
    return Boxes3D(stamp_of(tick), FRAME, tuple(boxes))


def scan(tick, people, posts=()):
    legs = [at + side for at in people.values() for side in (0.12j, -0.12j)]
    seen = np.array([*legs, *posts], complex)[:, None] * np.exp(-1j * ANGLES)
    hit = (np.abs(seen.imag) < 0.06) & (seen.real > 0)
    ranges = np.where(hit, seen.real, np.inf).min(axis=0, initial=np.inf).astype(np.float32)
    return Scan(stamp_of(tick), FRAME, ranges, -np.pi, np.pi / 360, 0.0, 0.05, 12.0)


def click(tick, at):
    return Point(stamp_of(tick), FRAME, (complex(at).real, complex(at).imag, 0.0))


def gesture(tick, name, at=None):
    position = None if at is None else (complex(at).real, complex(at).imag, 1.6)
    return Boxes(stamp_of(tick), FRAME, (Detection(Box(0, 0, 0, 0), 1.0, name, "1", position),))
