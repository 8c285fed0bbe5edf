"""Keeps comparing a sensor's own motion with another stream's, and holds the verdicts.

Two tests run on strides of motion. The innovation of the last second shows a passing fault, such
as wheel slip. The fit over the last ten seconds of motion shows a wrong set-up.
"""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.motion_fit import (
    ANGULAR,
    FEWEST,
    LINEAR,
    MOVING,
    UNEXPLAINED,
    MotionFit,
    Strides,
    fit_motion,
)
from tracking_nodes.core.estimation.motion_verdicts import Comparison, Latencies
from tracking_nodes.core.estimation.odometer import Odometer, lengths
from tracking_nodes.core.geometry.matrices import cross_matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict, passed, withholds

_STRIDE, _SHORTEST = nanoseconds(0.3), nanoseconds(0.05)
"""Long enough to stand out of the noise, and short enough to show changes of speed. A stride
that a gap in the stream cuts short is used if it has the second length."""
_WINDOW = 32
"""Strides with motion in a fit. A fault has to last for half of them, and so has its end."""
_MEMORY = 120 * SECOND
"""Older motion is forgotten. Its verdicts stand."""
_EAGER, _USUAL, _RELAXED = SECOND // 2, 3 * SECOND // 2, 12 * SECOND
"""Between innovation tests at first and later, and the longest time between two fits."""
_RECENT = 4
"""Strides in the innovation test."""
_SLIP, _STILL = 0.3, 0.05
"""Shares of the longer motion: a difference that is a slip, and what is left of a standstill."""
_LEAST_SLIP = np.array([0.1, 0.2])
"""Metres and radians of difference, below which nothing has slipped."""
_STEADY = 0.8
"""The share of strides that a scale must explain, if slipping wheels would look the same."""
_NOTABLE = 3 * SECOND // 2
"""A passing fault is reported once it has lasted this long."""

_Key = tuple[str, Aspect]
_PASSING = ODOMETRY, Aspect.MOTION


class MotionCheck:
    def __init__(self, comparison: Comparison, sensor: Odometer, reference: Odometer) -> None:
        self.comparison, self._sensor, self._reference = comparison, sensor, reference
        self.thorough = False
        """Whether all motion is kept, for `conclude`."""
        self.latencies = Latencies()
        self.fit: MotionFit | None = None
        self._mount = np.eye(4)
        self._spans, self._motions = np.zeros((0, 2), np.int64), np.zeros((0, 2, 3))
        """The strides in which either stream moved."""
        self._cut: int | None = None
        self._tested = self._due = self._fit_due = self._unfitted = 0
        self._verdicts = {_key(one): one for one in comparison.unobserved()}
        self._since: dict[_Key, int] = {}
        """When each standing fault began."""
        self._past: dict[_Key, Verdict] = {}

    @property
    def withholds(self) -> bool:
        return bool(self._since) and withholds(self._verdicts.values())

    def verdicts(self) -> list[Verdict]:
        ended = [one for key, one in self._past.items() if key not in self._since]
        brief = self._tested - self._since.get(_PASSING, -_NOTABLE) < _NOTABLE
        return [one for key, one in self._verdicts.items() if not brief or key != _PASSING] + ended

    def verdict(self, sensor: str, aspect: Aspect) -> Verdict | None:
        return self._verdicts.get((sensor, aspect))

    def wrong(self, sensor: str, aspect: Aspect) -> Verdict | None:
        return self._verdicts[sensor, aspect] if (sensor, aspect) in self._since else None

    def remount(self, reference_from_sensor: Pose, stamp: int) -> None:
        """The motion so far is judged anew, so that a corrected mount counts at once."""
        if not np.allclose(matrix := reference_from_sensor.matrix, self._mount, atol=1e-4):
            self._mount = matrix
            self._fit(stamp, _WINDOW)

    def is_due(self, stamp: int) -> bool:
        return stamp >= self._due

    def test(self, stamp: int) -> None:
        """Call it when it is due, after both streams have been fed."""
        since = 0 if self.thorough else stamp - _MEMORY
        self._tested = stamp
        self._sensor.flush(since)
        self._reference.flush(since)
        added = self._add_strides(since)
        self._unfitted += added
        surprised = self._test_innovation(stamp, added)
        if self._unfitted and (surprised or stamp >= self._fit_due):
            self._fit(stamp, _WINDOW)
        self._due = stamp + (_EAGER if len(self._spans) < 3 * FEWEST else _USUAL)

    def conclude(self, stamp: int) -> None:
        """Fits all the motion that is kept, which is more exact than any window of it."""
        self.test(stamp)
        self._fit(stamp, len(self._spans))

    def acquit(self, stamp: int) -> None:
        """Ends every fault, for when the reference is gone and nothing disagrees any more."""
        for key in list(self._since):
            self.record(Verdict(*key, State.GOOD, ""), stamp)
            del self._verdicts[key]
        self._verdicts = {_key(one): one for one in self.comparison.unobserved()} | self._verdicts
        self._spans, self._motions = self._spans[:0], self._motions[:0]

    def record(self, verdict: Verdict, stamp: int) -> None:
        """Only evidence changes a verdict, so standing still or a straight way ends no fault."""
        old = self._verdicts.get(key := _key(verdict))
        if verdict.state is State.UNOBSERVED and old and old.state is not State.UNOBSERVED:
            return
        self._verdicts[key] = verdict
        if verdict.state is State.WRONG:
            self._since.setdefault(key, stamp)
        elif old and key in self._since:
            lasted = stamp - self._since.pop(key)
            if old.withholds or lasted >= _NOTABLE:
                self._past[key] = passed(old, lasted)

    def _add_strides(self, since: int) -> int:
        """Cuts the sensor's stream at its own samples, as far as the reference has come."""
        stamps, sums = self._sensor.stamps, self._sensor.sums
        first = int(stamps.searchsorted(self._cut or 0))
        end = int(stamps.searchsorted(self._reference.newest or 0, "right"))
        times, gaps, cuts, start = stamps[first:end].tolist(), sums[first:end, 6].tolist(), [], 0
        for index in range(1, len(times)):
            if gaps[index] > gaps[start]:
                if times[index - 1] - times[start] >= _SHORTEST:
                    cuts.append((start, index - 1))
                start = index
            elif times[index] - times[start] >= _STRIDE:
                cuts.append((start, index))
                start = index
        self._cut = times[start] if times else self._cut
        if not cuts:
            return 0
        indices = first + np.array(cuts)
        spans = stamps[indices]
        motions = (sums[indices[:, 1], :6] - sums[indices[:, 0], :6]).reshape(-1, 2, 3)
        ours, theirs = lengths(motions), lengths(self._reference.between(spans).reshape(-1, 2, 3))
        if not self.comparison.scaled:
            ours[:, LINEAR] = 0
        moving = (np.maximum(ours, theirs) > np.diff(spans) / SECOND * MOVING).any(1)
        kept = self._spans[:, 0] >= since
        self._spans = np.concatenate([self._spans[kept], spans[moving]])
        self._motions = np.concatenate([self._motions[kept], motions[moving]])
        return int(moving.sum())

    def _strides(self, count: int) -> Strides:
        spans, comparison = self._spans[-count:], self.comparison
        lever = cross_matrices(self._mount[:3, 3])
        seen = [[1, 1, 0], [0, 0, 1]] if comparison.planar else 1

        def reference(offsets: Array) -> Array:
            shifted = spans + (offsets * SECOND).astype(np.int64)[:, None, None]
            motions = self._reference.between(shifted).reshape(len(offsets), -1, 2, 3)
            motions[..., LINEAR, :] += motions[..., ANGULAR, :] @ lever
            return motions * seen

        measured = self._motions[-count:] @ self._mount[:3, :3].T
        seconds = np.diff(spans)[:, 0] / SECOND
        return Strides(measured, reference, seconds, bool(comparison.scaled), comparison.gyro)

    def _test_innovation(self, stamp: int, added: int) -> bool:
        """Judges the newest strides by the last fit. True if that does not explain them."""
        comparison, fit = self.comparison, self.fit
        calm = Verdict(*_PASSING, State.GOOD, f"it follows {comparison.called}")
        if not added or len(self._spans) < _RECENT:
            if self.wrong(*_PASSING):
                self.record(calm, stamp)
            return False
        strides = self._strides(count := max(added, _RECENT))
        theirs = strides.reference(np.array([fit.offset.value if fit else 0.0]))[0]
        known = np.isfinite(theirs[:, 0, 0])
        ours, theirs = strides.measured[known], theirs[known]
        if fit:
            scales = np.exp([one.value for one in fit.log_scales])
            ours = ours @ fit.rotation.T * np.where(fit.residuals >= 0, scales, 1)[:, None]
        kinds = np.array([bool(comparison.scaled) and not comparison.gyro, True])
        our_way, their_way = lengths(ours).sum(0) * kinds, lengths(theirs).sum(0) * kinds
        least = np.maximum(_SLIP * np.maximum(our_way, their_way), _LEAST_SLIP)
        if comparison.gyro:
            return bool((lengths(ours - theirs).sum(0) * kinds > least).any())
        apart = abs(our_way - their_way) > least
        stuck = apart.any() and (our_way < _STILL * their_way.max()).all()
        stalled = apart[LINEAR] and not their_way.max() > 1e-6
        slips = apart[LINEAR] and their_way[LINEAR] > our_way[LINEAR] and fit is not None
        if (stuck and kinds[LINEAR]) or stalled:
            # A standstill says nothing about the set-up, however long it lasts.
            self._spans, self._motions = self._spans[:-count], self._motions[:-count]
            self._unfitted = 0
        if stalled:
            text = f"odometry stands still as {comparison.called} moves, which the node goes by"
            calm = calm._replace(state=State.WRONG, text=text, cure="check that it is not frozen")
        elif slips or (stuck and kinds[LINEAR]):
            text = f"the wheels slip, so the node goes by {comparison.called}"
            calm = calm._replace(state=State.WRONG, text=text)
        self.record(calm, stamp)
        return bool((lengths(ours - theirs).sum(0) * kinds > least).any())

    def _fit(self, stamp: int, count: int) -> None:
        count = min(count, len(self._spans))
        if count < FEWEST or not (fit := fit_motion(self._strides(count))):
            return
        self._unfitted = 0
        if np.nanmax(fit.residuals) <= UNEXPLAINED:
            self.fit = fit
        scale = fit.log_scales[LINEAR].value
        for verdict in self.comparison.verdicts(fit, count, self.latencies):
            like_slip = verdict.aspect is Aspect.UNITS and verdict.state is State.WRONG
            like_slip &= scale > 0 and not self.comparison.gyro
            if not like_slip or (fit.steady >= _STEADY and 2 * count >= _WINDOW):
                self.record(verdict, stamp)
            if verdict.aspect is Aspect.UNITS and verdict.state is not State.UNOBSERVED:
                # A scale is either the sensor's fault or the odometry's.
                other = ODOMETRY if verdict.sensor != ODOMETRY else self.comparison.scaled
                if self.wrong(other, Aspect.UNITS):
                    self.record(Verdict(other, Aspect.UNITS, State.GOOD, verdict.text), stamp)
        # The more motion a fit has seen, the less the next can add.
        wait = _RELAXED if count >= _WINDOW and not self.withholds else count * _STRIDE // 3
        self._fit_due = stamp + wait


def _key(verdict: Verdict) -> _Key:
    return verdict.sensor, verdict.aspect
