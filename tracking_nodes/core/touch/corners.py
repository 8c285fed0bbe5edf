"""Finds the four held touches that calibrate a screen."""

import math

import numpy as np

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.core.touch.contacts import NEEDS_SCANNER, contacts
from tracking_nodes.core.touch.screen import CORNERS, SHORTEST_SIDE, Place, Screen

_HOLD = 0.4
"""Seconds for which a finger must be still, and for at least half of its touch."""
_STILL = 0.04
"""Metres from its median within which it is."""
_SILENCE = SECOND


class CornerFinder:
    """A corner counts when its finger lifts, so something that stays on the wall is none."""

    def __init__(self) -> None:
        self.corners: list[Place] = []
        self.warnings: list[str] = []
        """Why each touch that is no corner was passed over."""
        self._paths: dict[str, list[tuple[int, Place]]] = {}
        self._last: Boxes | None = None
        self._frame = ""
        self._seen = False

    @property
    def done(self) -> bool:
        return len(self.corners) == len(CORNERS)

    @property
    def untouched(self) -> bool:
        """Whether there have been hands, but no contact."""
        return self._seen and not (self.corners or self.warnings or self._paths)

    def add(self, hands: Boxes) -> None:
        touching = contacts(hands)
        self._seen |= bool(hands.detections)
        # After a gap or a rewind, an id may be another hand's.
        if self._last and abs(hands.stamp - self._last.stamp) > _SILENCE:
            self.finish()
        self._last = hands
        for hand in [hand for hand in self._paths if hand not in touching]:
            self._judge(self._paths.pop(hand))
        if touching and not self.done:
            if (self.corners or self._paths) and hands.frame != self._frame:
                raise DataError(
                    f"the hands changed from frame {self._frame!r} to {hands.frame!r}; "
                    "only one gesture node may publish them"
                )
            self._frame = hands.frame
        for hand, place in touching.items():
            if place:
                self._paths.setdefault(hand, []).append((hands.stamp, place))

    def finish(self) -> None:
        """Lifts the fingers that are still down, the one that landed last first."""
        while self._paths:
            self._judge(self._paths.popitem()[1])

    def screen(self) -> Screen:
        if self.untouched:
            raise DataError(NEEDS_SCANNER)
        if not self.done:
            passed = (
                f" ({len(self.warnings)} passed over: {self.warnings[-1]})" if self.warnings else ""
            )
            raise DataError(
                f"found {len(self.corners)} of 4 held touches{passed}; hold a finger still for a "
                f"second on each corner: {', '.join(CORNERS)}"
            )
        try:
            return Screen(self._frame, tuple(self.corners))
        except DataError as error:
            raise DataError(f"these corners are no screen: {error}") from None

    def _judge(self, path: list[tuple[int, Place]]) -> None:
        if self.done:
            return
        places = np.array([place for _, place in path])
        still = np.linalg.norm(places - np.median(places, axis=0), axis=1) < _STILL
        if still.mean() < 0.5:
            self.warnings.append("the finger moved")
        elif still.mean() * (path[-1][0] - path[0][0]) < _HOLD * SECOND:
            self.warnings.append("the touch was too short")
        else:
            x, y = np.median(places[still], axis=0).round(4).tolist()
            if self.corners and math.dist((x, y), self.corners[-1]) < SHORTEST_SIDE:
                self.warnings.append(f"that was the {CORNERS[len(self.corners) - 1]} corner again")
            else:
                self.corners.append((x, y))
