"""One hand, or what may be one, that a camera alone sees."""

import math
from collections import deque

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture.activity import Activity
from tracking_nodes.core.gesture.bare_arm import BareArm
from tracking_nodes.core.gesture.blobs import HandBlob, measure
from tracking_nodes.core.gesture.hand import PALM
from tracking_nodes.core.gesture.hand_window import HandWindow
from tracking_nodes.core.gesture.labels import SWIPE_LEFT, SWIPE_RIGHT
from tracking_nodes.core.gesture.phrases import Limits, Verdict
from tracking_nodes.core.gesture.spotter import Spotter
from tracking_nodes.core.gesture.vote import Vote

JOINED = 0.15

_PATIENCE = 1.0
_AGILITY = 35.0
_RECENT, _EFFORT = 0.18, 2.0
_TRAVEL = 2.5
"""Widths that a candidate must move before it is a hand."""
_BODY = 14.0
"""An area in squares of the hand's width that is more than an arm."""
_WALK = 8.0
"""Widths of sideways movement over which it is judged whether a body moves along."""


class FreeHand:
    """Pixels are those of the working picture. `sense` is -1 if the user's right is its left."""

    def __init__(
        self, pixels: Array, blob: HandBlob, time: float, period: float, limits: Limits, sense: int
    ) -> None:
        self.id = ""
        self.vote = Vote(round(_PATIENCE / period) + 5)
        self.colour = HandWindow(pixels, blob.box, _AGILITY)
        self.born = self.seen = self.moved = time
        self.trailing = 0.0
        """Seconds for which it has moved like the arm of another."""
        self.travelled = 0.0
        self.effort = 0.0
        """The length of its recent path."""
        self.likeness = blob.score
        """To a hand, in the last picture."""
        self.verdicts: list[Verdict] = []
        self.origin = self._stop = blob.box.centre
        self._widths = deque([blob.box.w], maxlen=60)
        self._spotter, self._sense = Spotter(limits, on_wall=False), sense
        self._carried = self._sideways = 0.0
        self._limb = BareArm()
        self.joined = 0.0
        """Seconds for which it has been with another hand, as in clapping."""
        self._trail = deque([(time, np.array(blob.box.centre))])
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

    @property
    def velocity(self) -> Array:
        """Over the last few pictures."""
        (start, first), (end, last) = self._trail[0], self._trail[-1]
        return (last - first) / max(end - start, _RECENT / 2)

    def take_over(self, other: "FreeHand") -> None:
        """It had slipped from the hand, and `other` is on it."""
        self.colour, self._trail, self.seen = other.colour, other._trail, other.seen
        self.trailing = 0.0

    def follow(self, pixels: Array, activity: Activity, time: float, seconds: float) -> None:
        colour, before = self.colour, self.box.centre
        colour.size[:] = max(self.width, 5)
        colour.predict(seconds)
        colour.correct(pixels, activity.interest)
        if colour.hidden:
            self.vote.cast(cost=1.0)
            return
        blob = measure(pixels, activity, colour.model, self.box.centre, self.width)
        tip = self._limb.tip(blob.ends if blob else None, colour.centre, self.width, activity)
        if tip is not None:
            colour.move(tip)
        self.seen, centre = time, self.box.centre
        self._trail.append((time, np.array(centre)))
        while time - self._trail[1][0] >= _RECENT:
            self._trail.popleft()
        if blob and blob.score:
            self._widths.append(blob.box.w)
        self.likeness = blob.score if blob else 0.0
        self.vote.cast(camera=self.likeness, cost=colour.distance)
        self.effort = self.effort * math.exp(-seconds / _EFFORT) + math.dist(centre, before)
        self.travelled = max(self.travelled, math.dist(centre, self.origin))
        if math.dist(centre, self._stop) > self.width:
            self._stop, self.moved = centre, time
        if self.id:
            self._watch_for_a_body(activity, centre[0] - before[0])
        self._spot(time)

    def end(self) -> None:
        self._note(self._spotter.end())

    def _watch_for_a_body(self, activity: Activity, shift: float) -> None:
        """Someone who walks past carries their hands and face along."""
        if (weight := min(abs(shift) / self.width, 1.0)) > 0.1:
            kept, carried = math.exp(-weight / _WALK), activity.escort(self.box, shift) > _BODY
            self._sideways = kept * self._sideways + weight
            self._carried = kept * self._carried + weight * carried

    def _spot(self, time: float) -> None:
        self._spotter.scale = PALM / self.width
        if self.joined > JOINED:
            self._spotter.spoil()
        self._note(self._spotter.add(time, *self.place))

    def _note(self, verdict: Verdict | None) -> None:
        walking = self._carried > self._sideways / 2
        if verdict and not (walking and verdict.name in (SWIPE_LEFT, SWIPE_RIGHT)):
            self.verdicts.append(verdict)
