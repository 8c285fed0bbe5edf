"""Finds gestures in the path of a hand in the air, as soon as each is certain."""

import math
from collections import deque
from itertools import pairwise, takewhile

import numpy as np

from tracking_nodes.core.gesture.air_phrases import RAISED, AirPhrase
from tracking_nodes.core.gesture.hand_detector import DOUBTFUL
from tracking_nodes.core.gesture.phrases import GestureMatch, Limits
from tracking_nodes.core.gesture.spotter import PAUSE, STILL, PathSample, Spotter
from tracking_nodes.core.gesture.strokes import StraightRun, even

_LONGEST_PAUSE = 0.8
"""Seconds. A slow stroke is not over when it slows a little, so its pause must be longer."""
_SLOWED = 0.3
"""A hand at this share of its phrase's top speed has paused."""
_HOLD = 0.15
"""Seconds for which a hand must be seen where it starts, or it was caught on its way up."""
_SETTLED = 0.22
"""Seconds after a stroke's end by which a wave would be well on its way back."""
_MEMORY = 15.0
"""Seconds for which it is remembered where a hand hangs."""
_CLEAR = 0.65
"""The detector's least mean score in a gesture's three best pictures."""
_MOST_CARRIED = 0.17
"""The share of a hand's motion that its body may make too. More is walking, or parallax."""


class AirSpotter(Spotter):
    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._magnification = 1.0
        self._hanging: deque[PathSample] = deque()
        """The lowest sample in memory at which it hung, then the lowest since, and so on."""
        self._top_speed = 0.0
        self._waved = False

    def set_scale(self, unit: float, view: float) -> None:
        """`unit` is the samples' in metres, and `view` the picture's width in that unit."""
        self._magnification = max(self._limits.view / (view * unit), 1)
        self.scale = unit * self._magnification

    def add(self, sample: PathSample) -> GestureMatch | None:
        self._remember_rest(sample)
        if (verdict := super().add(sample)) or self._began is None:
            return verdict
        return None if self._waved else self._early_verdict()

    def end(self) -> GestureMatch | None:
        self._top_speed, self._waved = 0.0, False
        return super().end()

    def _pause(self) -> list[PathSample]:
        recent = self._last(PAUSE)
        if seconds := recent[-1].time - recent[0].time:
            speed = math.dist(recent[0][1:3], recent[-1][1:3]) * self.scale / max(seconds, PAUSE)
            self._top_speed = max(self._top_speed, speed)
        if all(one.hanging for one in recent):
            return recent
        needed = STILL / (_SLOWED * self._top_speed + 1e-9)
        recent = self._last(min(max(needed, PAUSE), _LONGEST_PAUSE))
        return recent if self._is_within(recent, STILL) else []

    def _circle(self, sweep: float) -> GestureMatch | None:
        return self._if_evident(self._phrase().circle(self._limits, sweep))

    def _stroke(self) -> GestureMatch | None:
        phrase = self._phrase()
        found = phrase.swipe(self._limits)
        return self._if_evident(found[0] if found else phrase.wave(self._limits, finished=True))

    def _early_verdict(self) -> GestureMatch | None:
        """A wave, or a swipe whose stroke is over although the arm still moves."""
        if self._is_within(list(self._samples), 2 * STILL):
            return None
        phrase = self._phrase()
        if wave := self._if_evident(phrase.wave(self._limits, finished=False)):
            self._waved = self._spent = True
            return wave
        if self._spent or not (found := phrase.swipe(self._limits)):
            return None
        if not self._is_over(found[1]) or not self._if_evident(found[0]):
            return None
        self._spent = True
        return self._unless_return(found[0])

    def _is_over(self, stroke: StraightRun) -> bool:
        points, times = self._points(), np.array([sample.time for sample in self._samples])
        start = int(np.linalg.norm(points - stroke.start, axis=1).argmin())
        points, times = points[start:], times[start:]
        progress = stroke.sign * points[:, stroke.axis]
        end = int(np.argmax(progress > progress.max() - 0.03 * stroke.length))
        if times[-1] - times[end] < _SETTLED:
            return False
        moved = points[-1] - points[end]
        if np.linalg.norm(moved) < 0.12 * stroke.length:
            return True
        # A wave comes back level, and a circle turns down without slowing.
        speeds = np.linalg.norm(np.diff(points, axis=0), axis=1) / np.maximum(np.diff(times), 1e-3)
        slowed = speeds[max(end - 1, 0) :].min(initial=np.inf) < _SLOWED * speeds.max(initial=0)
        return stroke.axis == 0 and -moved[1] > 0.8 * abs(moved[0]) and bool(slowed)

    def _if_evident(self, verdict: GestureMatch | None) -> GestureMatch | None:
        """Motion alone is no gesture: the detector must have seen a hand, on a body that stayed."""
        if not verdict:
            return None
        steps = [
            (math.dist(a[1:3], b[1:3]), min(a.score, b.score), b.carried)
            for a, b in pairwise(self._samples)
        ]
        lengths, scores, carried = np.transpose(steps)
        score, share = (np.average(one, weights=lengths) for one in (scores, carried))
        best = sorted(sample.score for sample in self._samples)[-3:]
        seen = score >= self._limits.evidence and np.mean(best) >= _CLEAR
        return verdict if seen and share <= _MOST_CARRIED else None

    def _phrase(self) -> AirPhrase:
        samples = list(self._samples)
        rest = self._hanging[0].y * self.scale if self._hanging else None
        low = -math.inf if rest is None else (rest + RAISED) / self.scale
        start = takewhile(lambda one: self._is_within([one, samples[0]], 2 * STILL), samples)
        held = [one.time for one in start if _in_clear_view(one)]
        from_rest = samples[0].y < low or not held or held[-1] - held[0] < _HOLD
        to_rest = (
            samples[-1].y < low
            or samples[-1].at_edge
            or not any(map(_in_clear_view, self._last(_HOLD)))
        )
        cut_off = any(one.at_edge for one in samples)
        return AirPhrase(
            even(self._points()), rest, from_rest, to_rest, self._magnification, cut_off
        )

    def _remember_rest(self, sample: PathSample) -> None:
        hanging = self._hanging
        if sample.hanging:
            while hanging and hanging[-1].y >= sample.y:
                hanging.pop()
            hanging.append(sample)
        while hanging and sample.time - hanging[0].time > _MEMORY:
            hanging.popleft()


def _in_clear_view(sample: PathSample) -> bool:
    return not sample.at_edge and sample.score > DOUBTFUL
