"""Follows one hand, or what may be one, that a camera alone sees."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import median

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.constant_velocity import ConstantVelocityFilter
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture.aligned_pictures import AlignedPictures
from tracking_nodes.core.gesture.hand_detector import DOUBTFUL, SURE, HandDetection
from tracking_nodes.core.gesture.vote import Vote
from tracking_nodes.core.vision.camera_motion import moved
from tracking_nodes.core.vision.colour_window import ColourWindow

_AGILITY, _AGILITY_BY_SPEED = 15.0, 4.0
"""By how much a hand's speed may change in a second: in palm widths a second, and in that speed."""
_ERRORS = (0.12, DOUBTFUL, SURE, 0.8), (0.7, 0.3, 0.08, 0.04)
"""Detection scores, and the sigmas of their places in palm widths."""
_GATE, _GATE_GROWTH = 0.4, 13.0
"""The sigma of a prediction in palm widths, and its growth in a second."""
_LONGEST_GROWTH, _LEAST_TRUST = 0.1, 0.2
"""The seconds for which it grows, and the share of that growth that a doubtful hand gets."""
_MOVING = 0.12
"""The change of the picture where a hand has just arrived, as a share of its brightness."""
_BRIDGED = 0.2
"""Seconds for which Camshift stands in for the detector."""
_UNLIKE = 0.6
"""The Bhattacharyya distance beyond which Camshift has found something else."""
_TRAVEL, _STILL_SCORE = 0.8, 0.45
"""Palm widths that count as having moved, and the score that gives no vote before that."""
_VOTES = 40.0
"""Whole votes a second, so that the vote does not depend on the frame rate."""
_PATIENCE = 60
"""Pictures after which an undecided candidate is dropped."""
_MEMORY = 0.25
"""Seconds over which `confidence` is averaged."""


class FreeHand:
    """Pixels are those of the working picture, and times are seconds."""

    def __init__(self, found: HandDetection, pictures: AlignedPictures) -> None:
        self.id = ""
        self.vote = Vote(_PATIENCE)
        self.detection, self.seen = found, pictures.time
        """The last one, and its time."""
        self.detected = True
        self.visible = True
        """Whether the detector or Camshift has it in the present picture."""
        self.confidence = found.score
        self.centre = found.centre
        self.camera_shift = np.zeros(2)
        """How far the camera's own motion has moved it in the picture."""
        self._widths = deque([found.width], maxlen=30)
        self.width = found.width
        self._lowered = found.lowered
        self._origin, self._has_moved = found.centre, False
        self._time = self._placed = pictures.time
        self._motion = ConstantVelocityFilter(found.centre, 0.2 * found.width, 10 * found.width, 0)
        self._last_view = pictures.present, self.box
        self._colours: ColourWindow | None = None

    @property
    def steady_centre(self) -> Array:
        """Where it would be if the camera had not moved."""
        return self.centre - self.camera_shift

    @property
    def hanging(self) -> bool:
        return self._lowered > 0.6

    @property
    def box(self) -> Box:
        x, y = self.centre.tolist()
        return Box.around(x, y, self.width, self.width)

    @property
    def arm(self) -> Box:
        """Where the hand and its arm are likely to be."""
        x, y = self.centre.tolist()
        return Box(x - 2.5 * self.width, y - 1.5 * self.width, 5 * self.width, 8 * self.width)

    def is_faster_than(self, widths: float) -> bool:
        """A new one has no speed yet, and counts as fast if the picture has changed there."""
        if self.detection.score < DOUBTFUL:
            return self.confidence > SURE
        if len(self._widths) == 1:
            return self.detection.change > _MOVING
        return math.hypot(*self._motion.velocity) > widths * self.width

    def compensate(self, now_from_before: Array) -> None:
        step = moved(self.centre[None], now_from_before)[0] - self.centre
        self.centre, self.camera_shift = self.centre + step, self.camera_shift + step
        self._motion.shift(step)

    def affinities(self, found: Sequence[HandDetection], time: float) -> list[float]:
        """From 0 to 1, with the heavy tails of Student's t."""
        start, own = complex(*self.centre), self.width
        step, affinities = complex(*self._motion.velocity) * (time - self._placed) or 1e-9, []
        # Clutter must not leap on to a hand that appears, or the leap would pass for a swipe.
        trust = min(max((self.confidence - DOUBTFUL) / (SURE - DOUBTFUL), _LEAST_TRUST), 1)
        if not self.id and self.detection.change < _MOVING / 4:
            trust = _LEAST_TRUST
        spread = _GATE_GROWTH * min(time - self.seen, _LONGEST_GROWTH) * trust
        for one in found:
            # A hand may stop at once, so most of the way to its prediction is as likely.
            offset = complex(*one.centre) - start
            miss = abs(offset - step * min(max((offset / step).real, 0.3), 1.3))
            # Where the picture has not changed, no hand has just arrived.
            growth = spread * min(one.change / _MOVING, 1)
            sigma = max(own, one.width) * (_GATE + growth)
            error = (miss / sigma) ** 2 + (math.log(one.width / own) / 0.4) ** 2
            affinities.append((1 + error / 6) ** -4)
        return affinities

    def update(self, found: HandDetection | None, pictures: AlignedPictures) -> None:
        seconds, score = pictures.time - self._time, found.score if found else 0.0
        self._time, self.detected = pictures.time, found is not None
        self.confidence += (1 - math.exp(-seconds / _MEMORY)) * (score - self.confidence)
        # Clutter stays where it is, so until a candidate has moved it needs a higher score.
        self._has_moved |= math.dist(self.steady_centre, self._origin) > _TRAVEL * self.width
        belief = min(
            (score - (DOUBTFUL if self._has_moved else _STILL_SCORE)) / (SURE - DOUBTFUL), 1
        )
        self.vote.cast(camera=belief * min(_VOTES * seconds, 2.5))
        speed = math.hypot(*self._motion.velocity)
        self._motion.agility = _AGILITY * self.width + _AGILITY_BY_SPEED * speed
        self._motion.predict(round(seconds, 3))
        place = found.centre if found else self._camshift(pictures)
        self.visible = place is not None
        if place is not None:
            error = float(np.interp(score if found else DOUBTFUL, *_ERRORS))
            self._motion.update(place, error * self.width)
            self.centre, self._placed = self._motion.place, pictures.time
        if found:
            self.detection, self.seen, self._colours = found, pictures.time, None
            self._lowered += min(seconds / 0.1, 1) * (found.lowered - self._lowered)
            self._widths.extend([found.width] * (score > DOUBTFUL))
            self.width = median(self._widths)
            self._last_view = pictures.present, self.box

    def _camshift(self, pictures: AlignedPictures) -> Array | None:
        """The colours are learned only now, from the last picture in which it was detected."""
        if not self.id or pictures.time - self.seen > _BRIDGED or self.detection.score < DOUBTFUL:
            return None
        pixels, box = self._last_view
        if box.clipped(*pixels.shape[1::-1]) != box:
            return None
        self._colours = self._colours or ColourWindow(pixels, box, square=True)
        uncertainty = self._motion.error / self.width
        match = self._colours.search(pictures.present, self._motion.place, uncertainty)
        return match.centre if match.distance < _UNLIKE else None
