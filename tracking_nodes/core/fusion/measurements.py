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
        self._centres = (segments.footprints[:, :2] + origin[:2]).tolist()
        self._starts, self._counts = segments.starts.tolist(), segments.count.tolist()
        heights = np.column_stack([segments.ground, segments.bottom, segments.top])
        self._heights = (heights + origin[2]).tolist()

    def alone(self, segment: int) -> Measurement:
        outline = self._points[self._starts[segment] : self._starts[segment + 1]]
        return Measurement(
            outline, self._centres[segment], self._counts[segment], *self._heights[segment]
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
