"""What one sweep shows of each object, in the fixed frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.segments import Segments


@dataclass(slots=True)
class Measurement:
    outline: Array
    centre: Sequence[float]
    count: int
    ground: float
    bottom: float
    top: float


class Measurements:
    def __init__(self, segments: Segments, origin: Array) -> None:
        self._points = segments.points.copy()
        for axis in range(2):
            self._points[:, axis] += origin[axis]
        # Flat lists: one for each segment would keep the garbage collector busy.
        self._starts, self._counts = segments.starts.tolist(), segments.count.tolist()
        self._x, self._y = (segments.footprints[:, :2] + origin[:2]).T.tolist()
        heights = np.array([segments.ground, segments.bottom, segments.top]) + origin[2]
        self._ground, self._bottom, self._top = heights.tolist()

    def alone(self, k: int) -> Measurement:
        outline, centre = (
            self._points[self._starts[k] : self._starts[k + 1]],
            (self._x[k], self._y[k]),
        )
        return Measurement(
            outline, centre, self._counts[k], self._ground[k], self._bottom[k], self._top[k]
        )

    def of(self, parts: Sequence[int], box: Array) -> Measurement:
        """The lesser parts add only what is inside the track's box, lest that creep outward."""
        main = self.alone(parts[0])
        if len(parts) > 1:
            lesser = [self.alone(part) for part in parts[1:]]
            more = np.concatenate([one.outline for one in lesser])
            more = more[footprint.distances(box, more) < 0.03]
            main.outline = np.concatenate([main.outline, more])
            main.top = max(main.top, *(one.top for one in lesser))
        return main
