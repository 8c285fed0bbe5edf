"""One hand, or what may be one, that a camera alone sees."""

import math
from collections import deque

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture.activity import Activity
from tracking_nodes.core.gesture.blobs import Blob, measure
from tracking_nodes.core.gesture.hand import PALM
from tracking_nodes.core.gesture.phrases import Limits, Verdict
from tracking_nodes.core.gesture.spotter import Spotter
from tracking_nodes.core.gesture.vote import Vote
from tracking_nodes.core.tracking.camshift import Camshift

_PATIENCE = 1.0
_AGILITY = 50.0
_TRAVEL = 1.5
"""Widths that a candidate must move before it is a hand."""
_BODY = 14.0
"""An area in squares of the hand's width that is more than an arm."""
_WALK = 8.0
"""Widths of sideways movement over which it is judged whether a body moves along."""


class FreeHand:
    """Pixels are those of the working picture. `sense` is -1 if the user's right is its left."""

    def __init__(
        self, pixels: Array, blob: Blob, time: float, period: float, limits: Limits, sense: int
    ) -> None:
        self.id = ""
        self.vote = Vote(round(_PATIENCE / period) + 5)
        self.colour = Camshift(pixels, blob.box, _AGILITY, square=True)
        self.seen = self.moved = time
        self.travelled = 0.0
        self.verdicts: list[Verdict] = []
        self._origin = self._stop = blob.box.centre
        self._widths = deque([blob.box.w], maxlen=60)
        self._spotter, self._sense = Spotter(limits, on_wall=False), sense
        self._carried = self._sideways = 0.0
        self._spot(time)

    @property
    def box(self) -> Box:
        return self.colour.box

    @property
    def width(self) -> float:
        """The palm's, which is the only measure of scale. Blur and turning make it look thin."""
        return sorted(self._widths)[len(self._widths) * 2 // 3]

    @property
    def place(self) -> tuple[float, float]:
        x, y = self.box.centre
        return self._sense * x, -y

    @property
    def confirmed(self) -> bool:
        return self.vote.won and self.travelled >= _TRAVEL * self.width

    def follow(self, pixels: Array, activity: Activity, time: float, seconds: float) -> None:
        colour, before = self.colour, self.box.centre
        colour.size[:] = max(self.width, 5)
        colour.predict(seconds)
        colour.correct(pixels, activity.interest)
        if colour.hidden:
            self.vote.cast(cost=1.0)
            return
        self.seen, centre = time, self.box.centre
        blob = measure(pixels, activity, colour.model, centre, self.width)
        if blob and blob.score:
            self._widths.append(blob.box.w)
        self.vote.cast(camera=blob.score if blob else 0.0, cost=colour.distance)
        self.travelled = max(self.travelled, math.dist(centre, self._origin))
        if math.dist(centre, self._stop) > self.width:
            self._stop, self.moved = centre, time
        if abs(shift := centre[0] - before[0]) > 0.1 * self.width:
            weight = min(abs(shift) / self.width, 1.0)
            kept = math.exp(-weight / _WALK)
            self._sideways = kept * self._sideways + weight
            self._carried = kept * self._carried + weight * (
                activity.escort(self.box, shift) > _BODY
            )
        self._spot(time)

    def end(self) -> None:
        self._note(self._spotter.end())

    def _spot(self, time: float) -> None:
        self._spotter.scale = PALM / self.width
        self._note(self._spotter.add(time, *self.place))

    def _note(self, verdict: Verdict | None) -> None:
        if verdict and self._carried <= self._sideways / 2:
            self.verdicts.append(verdict)
