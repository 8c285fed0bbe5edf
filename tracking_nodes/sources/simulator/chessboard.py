"""The living room, where someone shows the parked robot a chessboard in one pose after another."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator.people import person
from tracking_nodes.sources.simulator.room import Room
from tracking_nodes.sources.simulator.shapes import BOX, ELLIPSOID, Shape
from tracking_nodes.sources.simulator.textures import SIZE

CORNERS = 8, 6
SQUARE = 0.1

_PLACE = -2.4, -2.9, -0.1
_VIEW = 0.2
"""The camera's heading on the robot."""
_WIDTH, _HEIGHT = 1.06, 0.8
_LEFT, _TOP = 0.05, 0.05
"""The margins. The right one is wider, so the pattern is off centre."""
_TURNS = (
    *((0, 30), (35, -20), (-35, -25), (-30, 25), (30, 25), (0, -30)),
    *((-40, 0), (40, 5), (15, -30), (-15, 30), (-20, -15), (20, 15)),
)


def path(time: float) -> Pose:
    x, y, heading = _PLACE
    return Pose.from_rpy((x, y, 0), (0, 0, heading))


@dataclass(frozen=True)
class Showing:
    """How the board is shown. Calling it builds the scene."""

    seed: int = 0
    turns: tuple[tuple[float, float], ...] = _TURNS
    """Each pose's yaw and pitch in degrees. The seed chooses its place and roll."""
    hold: float = 1.4
    move: float = 0.6
    tremor: float = 0.001
    """Metres by which the holder sways."""

    @property
    def seconds(self) -> float:
        return len(self.turns) * (self.hold + self.move) - self.move

    def __call__(self) -> Room:
        return _Stage(self)


class _Stage(Room):
    def __init__(self, showing: Showing) -> None:
        super().__init__()
        self._showing = showing
        self._board = self.keep(_pattern())
        random, count = np.random.default_rng(showing.seed), len(showing.turns)
        reach = random.permutation(np.linspace(1.5, 2.6, count))
        bearing = _VIEW + random.permutation(np.linspace(-0.14, 0.14, count)) * reach
        yaw, pitch = np.radians(showing.turns).T
        roll = random.uniform(-0.15, 0.15, count)
        # Low, so that the planar scanner's beam crosses the squares.
        height = random.uniform(0.47, 0.52, count)
        x, y = reach * np.cos(bearing), reach * np.sin(bearing)
        self._poses = np.column_stack([x, y, height, roll, pitch, _VIEW + yaw])

    def movers(self, time: float) -> list[list[Shape]]:
        x, y, z, roll, pitch, yaw = self._pose(time).tolist()
        size = 0.006, _WIDTH, _HEIGHT
        board = Shape(BOX, (x, y, z), size, self._board, yaw=yaw, tilt=(roll, pitch))
        grips = board.pose.apply(np.array([[0, side * _WIDTH / 2, 0.25] for side in (-1, 1)]))
        hands = [Shape(ELLIPSOID, tuple(at), (0.07, 0.07, 0.1), self.outfit.skin) for at in grips]
        behind = 0.2 + _HEIGHT / 2 * abs(math.sin(pitch))
        feet = x + behind * math.cos(yaw), y + behind * math.sin(yaw)
        holder = person(self.outfit, *feet, yaw + math.pi, 0)
        return [[part.moved(*_PLACE) for part in (board, *hands, *holder)], self._walker(time)]

    def _pose(self, time: float) -> Array:
        showing, last = self._showing, len(self._poses) - 1
        done, since = divmod(time, showing.hold + showing.move)
        share = max(since - showing.hold, 0) / showing.move
        first, second = (self._poses[min(int(done) + step, last)] for step in (0, 1))
        sway = showing.tremor * np.sin(time * np.array([5.1, 3.7, 4.3, 2.9, 6.1, 3.3]))
        return first + (second - first) * share**2 * (3 - 2 * share) + sway


def _pattern() -> Array:
    fine = (np.arange(4 * SIZE) + 0.5) / (4 * SIZE)
    across, down = np.meshgrid(
        (fine * _WIDTH - _LEFT) // SQUARE, (fine * _HEIGHT - _TOP) // SQUARE, sparse=True
    )
    inside = (across >= 0) & (across <= CORNERS[0]) & (down >= 0) & (down <= CORNERS[1])
    grey = np.where(inside & (across % 2 == down % 2), np.float32(30), np.float32(220))
    return np.dstack([cv2.resize(grey, (SIZE, SIZE), interpolation=cv2.INTER_AREA)] * 3)
