"""Scripts of a right hand's movements. Places are the wrist's, in the body's frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator.figures.body import ArmPose
from tracking_nodes.sources.simulator.figures.hand import SHAPES

Triple = tuple[float, float, float]


class PoseMove(NamedTuple):
    """To this pose, in so many seconds."""

    seconds: float
    wrist: Triple
    shape: str = "flat"
    fingers: Triple = (0, 2, 0)
    """Added to the forearm's direction."""
    palm: Triple = (0, 0, -1)
    eased: bool = True
    """Whether it starts and ends at rest."""


REST = PoseMove(0.6, (0.24, -0.57, -0.03), "relaxed", (0, 0, 0), (-1, 0, 0))

_HOLD = 0.45
_DEPTH = -0.28
_ENDS = {
    "swipe_left": ((0.45, -0.1), (-0.1, -0.1)),
    "swipe_right": ((-0.1, -0.1), (0.45, -0.1)),
    "swipe_up": ((0.3, -0.24), (0.3, 0.18)),
    "swipe_down": ((0.3, 0.18), (0.3, -0.24)),
}
_POSES: dict[str, tuple[str, Triple, Triple]] = {
    "open_palm": ("open", (0, 3, 0), (0, 0, -1)),
    "fist": ("fist", (0, 3, 0), (0, 0, -1)),
    "thumbs_up": ("thumb", (4, -0.3, 0), (0, 0, -1)),
    "point_up": ("point", (0, 3, 0), (0, 0, -1)),
    "point_left": ("point", (-4, 0, 0), (0, 0, 1)),
    "point_right": ("point", (4, 0, 0), (0, 0, -1)),
}


def action(name: str, size: float = 1.0) -> list[PoseMove]:
    """A gesture or a held pose, from rest to rest. Near a camera, people make them smaller."""

    def at(x: float, y: float) -> Triple:
        return 0.1 + size * (x - 0.1), size * y, _DEPTH

    if name in _POSES:
        moves = [PoseMove(1.2, at(0.3, -0.1), *_POSES[name])]
    elif name == "wave":
        moves = [PoseMove(0.3, at(0.33 + side * 0.11, 0.1), "open") for side in (1, -1) * 3]
    elif name in _ENDS:
        start, end = (at(*place) for place in _ENDS[name])
        moves = [PoseMove(_HOLD, start), PoseMove(0.5, end), PoseMove(_HOLD, end)]
    else:
        # Seen by the user, so that anticlockwise runs from their right to up.
        turns = np.linspace(0, {"circle_ccw": 1, "circle_cw": -1}[name] * 1.1 * math.tau, 23)
        ring = [at(0.22 + 0.2 * math.cos(one), 0.2 * math.sin(one)) for one in turns]
        moves = [PoseMove(_HOLD, ring[0]), *(PoseMove(0.06, one, eased=False) for one in ring[1:])]
        moves.append(PoseMove(_HOLD, ring[-1]))
    return [moves[0]._replace(seconds=REST.seconds), *moves, REST, REST._replace(seconds=1.0)]


class Choreography:
    def __init__(self, moves: Sequence[PoseMove]) -> None:
        """It begins at rest."""
        moves = [REST, REST, *moves]
        self._ends = np.cumsum([0, *(move.seconds for move in moves[1:])])
        self.seconds = float(self._ends[-1])
        self._eased = np.array([move.eased for move in moves])
        self._values = np.array([[*m.wrist, *m.fingers, *m.palm, *SHAPES[m.shape]] for m in moves])

    def at(self, times: Array) -> ArmPose:
        index = np.searchsorted(self._ends, times).clip(1, len(self._ends) - 1)
        share = ((times - self._ends[index - 1]) / np.diff(self._ends)[index - 1]).clip(0, 1)
        share = np.where(self._eased[index], (1 - np.cos(math.pi * share)) / 2, share)[:, None]
        values = (1 - share) * self._values[index - 1] + share * self._values[index]
        return ArmPose(1, *np.split(values, (3, 6, 9), axis=1))
