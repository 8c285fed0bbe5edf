"""One hand, or what may be one, at a wall."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.constant_velocity import ConstantVelocityFilter
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture import labels
from tracking_nodes.core.gesture.hand import PALM
from tracking_nodes.core.gesture.hand_window import HandWindow
from tracking_nodes.core.gesture.phrases import GestureMatch, Limits
from tracking_nodes.core.gesture.scanner import ScanRegion
from tracking_nodes.core.gesture.spotter import PathSample, WallSpotter
from tracking_nodes.core.gesture.vote import Vote
from tracking_nodes.core.gesture.wall_layout import WallCamera

_PATIENCE = 12
_AGILITY, _FIRST_SPEED = 1.0, 0.7
"""m/s, one sigma: the change of a hand's velocity in a second, and a new hand's speed."""
_FASTEST, _NEAR, _WIDEST_GATE = 3.0, 0.07, 0.35
"""m/s by which the gate on a hand's place grows, and its least and its widest metres."""
_CAMERA_ERROR = 0.02
"""Metres, one sigma of a place that the camera gives."""
_BRAKING = 0.7
"""Seconds: the time constant with which an unseen hand slows down."""
_SEEN_FOR = 0.15
"""Seconds for which a picture's word holds."""
_OFFSET_RATE = _WIDTH_RATE = 0.3
_UNLIKE = 0.22
"""By so much more than usual, what the camera finds is something else."""
_TRUSTED = 3
"""Pictures in a row that must agree with the scanner before the camera may stand in for it."""


class WallHand:
    """Places are in the wall's frame. Times are seconds."""

    def __init__(self, region: ScanRegion, time: float, limits: Limits) -> None:
        place, error = region.centre, region.error
        self.id = ""
        self.vote = Vote(_PATIENCE)
        self.motion = ConstantVelocityFilter(place, error, _FIRST_SPEED, _AGILITY)
        self.time = self.scanned = time
        self.pictured = -math.inf
        self.touching = True
        self.missed = 0.0
        """Scans that should have shown it since the last one that did."""
        self.width = region.width
        self.travelled = 0.0
        self.walking = False
        """Whether it has shown itself to be a leg."""
        self._origin = place
        self._last_scan = place, np.zeros(2)
        self.verdicts: list[GestureMatch] = []
        self._spotter = WallSpotter(limits)
        self._spot(self._spotter.add(PathSample(time, *place)))
        self._colour: HandWindow | None = None
        self._colour_time = time
        self._offset = np.zeros(2)
        self._agreed = 0
        self._usual = 0.0
        """The Bhattacharyya distance while a scanner vouches for the place."""

    @property
    def state(self) -> str:
        if self.touching:
            return labels.TOUCHING
        return labels.SEEN if self.in_sight else labels.HIDDEN

    @property
    def in_sight(self) -> bool:
        return self.time - self.pictured < _SEEN_FOR

    def gate(self, period: float) -> float:
        """How far from the prediction a scanner may find it."""
        return min(
            _NEAR + _FASTEST * (self.time - self.scanned), max(_WIDEST_GATE, _FASTEST * period)
        )

    def place_at(self, time: float) -> Array:
        return self.motion.place + self.motion.velocity * (time - self.time)

    def gap(self, place: Array, time: float) -> float:
        """From where it may be. The camera can be fooled, so the scanners' own guess counts too."""
        last, velocity = self._last_scan
        coasted = last + velocity * _BRAKING * (1 - math.exp((self.scanned - time) / _BRAKING))
        return min(math.dist(place, self.place_at(time)), math.dist(place, coasted))

    def advance(self, time: float) -> None:
        if (seconds := time - self.time) > 0:
            self.motion.predict(seconds)
            if not self.touching or self.time - max(self.scanned, self.pictured) > _SEEN_FOR:
                self.motion.brake(math.exp(-seconds / _BRAKING))
            self.time = time

    def scan(self, region: ScanRegion, time: float) -> None:
        if math.dist(region.centre, self.place_at(time)) > _NEAR + 4 * self.motion.error:
            self.motion.reset_covariance(_WIDEST_GATE, _FIRST_SPEED)
        self._measure(region.centre, region.error, time)
        self._last_scan = self.motion.place, self.motion.velocity
        self.width += _WIDTH_RATE * (region.width - self.width)
        self.travelled = max(self.travelled, math.dist(region.centre, self._origin))
        self.scanned, self.missed = self.time, 0.0

    def lift(self) -> None:
        self.touching = False
        self._spot(self._spotter.end())

    def succeed(self, earlier: "WallHand") -> None:
        """It is the same hand, touching again."""
        self.id, self._colour, self._colour_time = earlier.id, earlier._colour, earlier._colour_time
        self._offset = earlier._offset

    def look(self, pixels: Array, camera: WallCamera, time: float, scanned: bool) -> None:
        """While a scanner has the hand, the camera learns it. Otherwise it stands in."""
        if not (seen := camera.pixel(self.place_at(time))):
            return
        pixel, scale = seen
        if self._colour is None or (scanned and not self._agreed):
            if not scanned:
                return
            box = Box.around(pixel[0], pixel[1], 0.7 * PALM * scale, 0.7 * PALM * scale)
            self._colour = HandWindow(pixels, box, 1.5 * _AGILITY / PALM)
            self._colour_time, self._offset = time, np.zeros(2)
        colour = self._colour
        colour.size = np.full(2, max(PALM * scale, 4.0))
        colour.predict(max(time - self._colour_time, 0.0))
        self._colour_time = time
        if scanned:
            colour.steer(pixel + self._offset)
        colour.correct(pixels, farthest=1.0 if scanned else self._usual + _UNLIKE)
        offset = colour.centre - pixel
        if scanned and np.linalg.norm(offset) > 2 * PALM * scale:
            self._agreed = 0
        elif scanned and not colour.hidden:
            self._agreed += 1
            rate = max(1 / self._agreed, _OFFSET_RATE)
            self._offset += rate * (offset - self._offset)
            self._usual += rate * (colour.distance - self._usual)
        if colour.hidden or self._agreed < _TRUSTED:
            return
        self.pictured = self.time
        if not scanned and (place := camera.place(colour.centre - self._offset)) is not None:
            self._measure(place, _CAMERA_ERROR, time)

    def _measure(self, place: Array, error: float, time: float) -> None:
        # A slower sensor's reading is older than the filter.
        self.motion.update(place + self.motion.velocity * (self.time - time), error)
        if self.touching:
            self._spot(self._spotter.add(PathSample(self.time, *self.motion.place)))

    def _spot(self, verdict: GestureMatch | None) -> None:
        if verdict:
            self.verdicts.append(verdict)
