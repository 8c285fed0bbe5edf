"""Brings the distances of a depth image, a scan or a cloud to metres."""

from dataclasses import replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stream.readings import Cloud, Depth, Reading, Scan
from tracking_nodes.core.verdicts import Aspect, State, Verdict

_FAR = 150.0
"""Nine tenths of a robot's returns are never beyond so many metres, nor within so many mm."""
_NEAR = 0.05
"""Metres. No range sensor has half its returns within this."""
_SAMPLES, _FEWEST = 2000, 20
"""Returns of one reading that are looked at, and the fewest that decide."""
_WIDER = 4.0
"""A cloud in millimetres spans so many times `_FAR` at least. One in metres never does."""
_MILLIMETRE = 1e-3


class RangeUnit:
    """The first reading with returns decides, unless `<name>.scale` has."""

    def __init__(self, name: str, scale: float) -> None:
        self._name, self._scale = name, scale
        self.verdict: Verdict | None = None

    def apply(self, reading: Reading) -> Reading:
        if not self._scale and isinstance(reading, Depth | Scan | Cloud):
            self._judge(_distances(reading))
        return reading if self._scale in (0, 1) else _scaled(reading, self._scale)

    def _judge(self, distances: Array) -> None:
        distances = distances[np.isfinite(distances) & (distances > 0)]
        if len(distances) < _FEWEST:
            return
        name, parameter = self._name, f"{self._name}.scale"
        near, median = np.percentile(distances, (10, 50))
        text, self.verdict = f"{name} has a median distance of {median:.4g}", None
        if near > _FAR:
            self._scale = _MILLIMETRE
            self.verdict = Verdict(
                name,
                Aspect.UNITS,
                State.WRONG,
                f"{text}, so its unit is millimetres, which the node converts",
                f"make its driver send metres, or set {parameter}:={_MILLIMETRE}",
                parameter=(parameter, _MILLIMETRE),
                size=_MILLIMETRE,
            )
        elif median < _NEAR:
            text += " m, so it is covered or in another unit"
            self.verdict = Verdict(name, Aspect.UNITS, State.WRONG, text, f"set {parameter}")
        else:
            self._scale = 1.0


def _distances(reading: Depth | Scan | Cloud) -> Array:
    if isinstance(reading, Cloud):
        few = reading.points[:: len(reading.points) // _SAMPLES + 1]
        points = np.column_stack([few[axis].astype(float) for axis in "xyz"])
        points = points[np.isfinite(points).all(1) & points.any(1)]
        if not len(points):
            return np.zeros(0)
        # A cloud in a world frame is far from its origin too, but no larger than usual.
        spread = np.linalg.norm(np.ptp(points, axis=0))
        ranges = np.linalg.norm(points, axis=1)
        return ranges if spread > _WIDER * _FAR else np.minimum(ranges, _FAR)
    if isinstance(reading, Depth):
        return reading.metres.ravel()[:: reading.metres.size // _SAMPLES + 1]
    # Some drivers send a miss as one large number, and a scan may be nearly all misses.
    return np.unique(reading.ranges)


def _scaled(reading: Reading, factor: float) -> Reading:
    if isinstance(reading, Depth):
        return replace(reading, metres=reading.metres * np.float32(factor))
    if isinstance(reading, Scan):
        # A driver that has the ranges wrong may have the limits right.
        limits = factor if factor > _MILLIMETRE or reading.range_max > _FAR else 1.0
        return replace(
            reading,
            ranges=reading.ranges * np.float32(factor),
            range_min=reading.range_min * limits,
            range_max=reading.range_max * limits,
        )
    assert isinstance(reading, Cloud)
    fields = reading.points.dtype.descr
    layout = [(one[0], "f4") if one[0] in ("x", "y", "z") else one for one in fields if one[0]]
    points = reading.points.astype(layout)
    for axis in "xyz":
        points[axis] *= factor
    return replace(reading, points=points)
