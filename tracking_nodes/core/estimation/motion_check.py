"""Keeps comparing a sensor's own motion with another stream's, and holds the verdicts.

Two tests run on strides of motion. The innovation of the last second shows a passing fault, such
as wheel slip. The fit over the last ten seconds of motion shows a wrong set-up.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array, lengths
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
from tracking_nodes.core.estimation.motion_verdicts import (
    Latencies,
    MotionComparison,
    is_suspicious,
)
from tracking_nodes.core.estimation.odometer import Odometer
from tracking_nodes.core.geometry.matrices import cross_matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict, passed, withholds

_STRIDE, _SHORTEST = nanoseconds(0.3), nanoseconds(0.05)
"""Long enough to stand out of the noise, and short enough to show changes of speed. A stride
that a gap in the stream cuts short is used if it has the second length."""
_WINDOW = 32
"""Strides with motion in a fit. A fault has to last for half of them, and so has its end."""
_OF_EACH_KIND = 8
"""Strides with a turn, and with linear motion, that stay in the fits after a long time without."""
_MEMORY = 120 * SECOND
"""Older motion is forgotten. Its verdicts stand."""
_EAGER, _USUAL, _SETTLED = SECOND // 2, 3 * SECOND // 2, 3 * SECOND
"""Between innovation tests: when a fit is about to tell, as a rule, and once all has agreed."""
LONGEST_PAUSE = 8 * SECOND
"""The same for a node that calls `hurry`, or that no slip concerns. TF keeps 10 s."""
_RELAXED = 16 * SECOND
"""Between fits of a full window without a surprise. It is twice that after the second."""
_RECENT = 4
"""Strides in the innovation test."""
_SLIP, _STILL = 0.3, 0.05
"""Shares of the longer motion: a difference that is a slip, and what is left of a standstill."""
_LEAST_SLIP = np.array([0.1, 0.2])
"""Metres and radians of difference, below which nothing has slipped."""
_SAME_MOUNT = 1e-4
"""Metres or radians."""
NO_STEP = 1e-6
"""Metres or radians. Odometry that moves less is not counting at all."""
_ALONG = 0.9
"""The cosine within which a stride runs along the robot."""
_AGREED, _AGREED_SHARE = 2, 0.25
"""Forward strides that must agree. A scanner that faces back is dragged along in a few."""
_STEADY = 0.75
"""The share of strides that a scale must explain, if slipping wheels would look the same."""
_LONGER_THAN_A_SLIP = 12
"""Strides that such a scale needs. Wheels that spin as the robot sets off grip sooner."""
_LONGEST_SLIP = 15 * SECOND
"""Of a robot that still moves. What lasts longer is a change of scale."""
_LATE = 0.75
"""Periods by which a driver that stamps on arrival may be late."""
_NOTABLE = 3 * SECOND // 2
"""A passing fault is reported once it has lasted this long."""

_Key = tuple[str, Aspect]
_PASSING = ODOMETRY, Aspect.MOTION


class MotionCheck:
    def __init__(self, comparison: MotionComparison, sensor: Odometer, reference: Odometer) -> None:
        self.comparison, self._sensor, self._reference = comparison, sensor, reference
        self.thorough = False
        """Whether all motion is kept, for `conclude`."""
        self.pause = _SETTLED
        """Between tests, once all has agreed."""
        self.longest_slip = _LONGEST_SLIP
        self.sweep = 0.0
        """Seconds that the sensor takes for a reading. Its stamp may be that much later."""
        self.fit: MotionFit | None = None
        self._mount_pose, self._mount = Pose(), np.eye(4)
        self._spans, self._motions = np.zeros((0, 2), np.int64), np.zeros((0, 2, 3))
        """The strides in which either stream moved."""
        self._scales = np.full(2, np.nan)
        """Linear and angular, from the last fits that showed them."""
        self._unsigned = False
        self._cut: int | None = None
        self._slipping_from = self._tested = self._due = self._fit_due = self._unfitted = 0
        self._verdicts = {_key(one): one for one in comparison.unobserved()}
        self._since: dict[_Key, int] = {}
        """When each standing fault began."""
        self._doubted: dict[_Key, int] = {}
        self._concluded = False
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
        if max(reference_from_sensor.distance(self._mount_pose)) > _SAME_MOUNT:
            self._mount_pose, self._mount = reference_from_sensor, reference_from_sensor.matrix
            if self.wrong(self.comparison.sensor, Aspect.MOUNT):
                self._end((self.comparison.sensor, Aspect.MOUNT), stamp)
            self._fit(stamp, _WINDOW)

    def is_due(self, stamp: int) -> bool:
        return stamp >= self._due

    def hurry(self) -> None:
        """Ends a pause, because the node has a suspicion of its own."""
        self._due = min(self._due, self._tested + _USUAL)

    def test(self, stamp: int) -> None:
        """Call it when it is due, after both streams have been fed."""
        since = 0 if self.thorough else stamp - _MEMORY
        self._tested = stamp
        self._sensor.flush(since)
        self._reference.flush(since)
        added = self._add_strides(since)
        self._unfitted += added
        surprised = self._test_innovation(stamp, added)
        if self._unfitted and (surprised or stamp >= self._fit_due) and not self.wrong(*_PASSING):
            self._fit(stamp, _WINDOW)
        eager = added and (len(self._spans) < 2 * FEWEST or self._fit_due <= stamp + _EAGER)
        settled = not (surprised or self._since) and 3 * len(self._spans) >= 2 * _WINDOW
        eager = eager and not self.wrong(*_PASSING)
        self._due = stamp + (_EAGER if eager else self.pause if settled else _USUAL)

    def conclude(self, stamp: int) -> None:
        """A last fit. If `thorough` it is of all the motion, which is more exact than a window."""
        self.test(stamp)
        self._concluded = self.thorough
        if self.thorough or not self.wrong(*_PASSING):
            self._fit(stamp, len(self._spans) if self.thorough else _WINDOW)

    def acquit(self, stamp: int) -> None:
        """Ends every fault, for when the reference is gone and nothing disagrees any more."""
        for key in list(self._since):
            self._end(key, stamp)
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

    def _end(self, key: _Key, stamp: int) -> None:
        """A fault whose evidence no longer applies. Nothing is known of that aspect then."""
        self.record(Verdict(*key, State.GOOD, ""), stamp)
        del self._verdicts[key]
        self._verdicts = {_key(one): one for one in self.comparison.unobserved()} | self._verdicts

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

    def _newest(self, count: int) -> Array:
        """The last strides, and a few older ones of a kind of motion that those lack."""
        chosen = np.arange(len(self._spans))[::-1] < count
        moving = lengths(self._motions) > np.diff(self._spans) / SECOND * MOVING
        for kind in (LINEAR, ANGULAR):
            chosen[np.flatnonzero(moving[:, kind])[-_OF_EACH_KIND:]] = True
        return chosen

    def _strides(self, chosen: Array | slice) -> Strides:
        spans, comparison = self._spans[chosen], self.comparison
        lever = cross_matrices(self._mount[:3, 3])
        seen = [[1, 1, 0], [0, 0, 1]] if comparison.planar else 1

        def reference(offsets: Array) -> Array:
            shifted = spans + (offsets * SECOND).astype(np.int64)[:, None, None]
            motions = self._reference.between(shifted).reshape(len(offsets), -1, 2, 3)
            motions[..., LINEAR, :] += motions[..., ANGULAR, :] @ lever
            return motions * seen

        measured = self._motions[chosen] @ self._mount[:3, :3].T
        if self._unsigned:
            forward = measured[:, LINEAR]
            forward[forward[:, 0] < -_ALONG * lengths(forward)] *= -1
        seconds = np.diff(spans)[:, 0] / SECOND
        return Strides(measured, reference, seconds, bool(comparison.scaled), comparison.gyro)

    def _test_innovation(self, stamp: int, added: int) -> bool:
        """Judges the newest strides by the last fit. True if that does not explain them."""
        count, fit = min(max(added, _RECENT), _RECENT + 1, len(self._spans)), self.fit
        if not added or count < _RECENT:
            if not added and self.wrong(*_PASSING):
                self.record(self.comparison.passing(), stamp)
            return False
        strides = self._strides(slice(-count, None))
        theirs = strides.reference(np.array([fit.offset.value if fit else 0.0]))[0]
        known = np.isfinite(theirs[:, 0, 0])
        ours, theirs = strides.measured[known], theirs[known]
        if fit:
            ours = ours @ fit.rotation.T * np.nan_to_num(self._scales, nan=1.0)[:, None]
        kinds = np.array([strides.metric and not strides.gyro, True])
        our_way, their_way = lengths(ours).sum(0) * kinds, lengths(theirs).sum(0) * kinds
        least = np.maximum(_SLIP * np.maximum(our_way, their_way), _LEAST_SLIP)
        if not strides.gyro:
            # Until the scale is known, only a standstill tells a slip from a wrong scale.
            short = their_way - our_way > least
            still = our_way < np.minimum(strides.seconds.sum() * MOVING, _STILL * their_way.max())
            slips = (short[LINEAR] and self._scales[LINEAR] > 0) or (short.any() and still.all())
            stalled = (our_way > _LEAST_SLIP).any() and not lengths(theirs[-2:]).max() > NO_STEP
            if slips and not still.all() and self._is_rescaled(stamp):
                self._spans, self._motions = self._spans[-count:], self._motions[-count:]
                self._scales[:], self._fit_due, slips = np.nan, stamp, False
            self._record_passing(stamp, count, bool(slips), bool(stalled))
        return bool((lengths(ours - theirs).sum(0) * kinds > least).any())

    def _is_rescaled(self, stamp: int) -> bool:
        """Whether a slip is rather a new scale: it does not pass, or the last one was wrong."""
        wrong = (self.wrong(one, Aspect.UNITS) for one in (self.comparison.scaled, ODOMETRY))
        cured = any(one and one.withholds for one in wrong)
        return cured or stamp - self._since.get(_PASSING, stamp) > self.longest_slip

    def _record_passing(self, stamp: int, count: int, slips: bool, stalled: bool) -> None:
        """A time offset looks the same for a moment. What lasts longer is kept out of the fits."""
        if (slips or stalled) and not self.wrong(*_PASSING):
            self._slipping_from = int(self._spans[-count, 0]) - _USUAL
        if stamp - self._since.get(_PASSING, stamp) >= _NOTABLE:
            lasting = slips or stalled or stamp - self._since[_PASSING] >= 2 * _NOTABLE
            kept = self._spans[:, 1] < (self._slipping_from if lasting else stamp + 1)
            self._spans, self._motions = self._spans[kept], self._motions[kept]
        self.record(self.comparison.passing(slips, stalled), stamp)

    def _may_be_unsigned(self) -> bool:
        """Some odometry counts a step backward as one forward. Its reversing rules that out."""
        ours = self._motions[:, LINEAR] @ self._mount[:3, :3].T
        theirs = self._reference.between(self._spans)[:, 0]
        least = np.diff(self._spans)[:, 0] / SECOND * MOVING[LINEAR]
        agreed = (theirs > least) & (ours[:, 0] > _ALONG * lengths(ours))
        enough = agreed.sum() >= max(_AGREED, _AGREED_SHARE * (theirs > least).sum())
        return bool(enough and not (theirs < -least).any())

    def _is_premature(self, verdict: Verdict, stamp: int) -> bool:
        """What was good is called wrong by two separate windows only, unless that does harm."""
        old = self._verdicts.get(key := _key(verdict))
        if verdict.state is State.WRONG and old and old.state is State.GOOD:
            waited = stamp - self._doubted.setdefault(key, stamp)
            return not verdict.withholds and waited < _RELAXED and not self._concluded
        self._doubted.pop(key, None)
        return False

    def _latencies(self) -> Latencies:
        """A camera is stamped at its exposure. The others' drivers often stamp on arrival."""
        comparison = self.comparison
        ours = _LATE * self._sensor.period * (comparison.planar or comparison.gyro)
        theirs = _LATE * self._reference.period * (comparison.reference == ODOMETRY)
        return Latencies(self.sweep + ours, theirs)

    def _fit(self, stamp: int, count: int) -> None:
        count, self._unsigned = min(count, len(self._spans)), self._may_be_unsigned()
        if count < FEWEST or not (fit := fit_motion(self._strides(self._newest(count)))):
            return
        self._unfitted = 0
        if np.nanmax(fit.residuals) <= UNEXPLAINED:
            self.fit = fit
            for kind, one in enumerate(fit.log_scales):
                if one.sigma < _SLIP / 3:
                    self._scales[kind] = math.exp(one.value)
        scale = fit.log_scales[LINEAR].value
        for verdict in self.comparison.verdicts(fit, count, self._latencies()):
            like_slip = verdict.aspect is Aspect.UNITS and verdict.state is State.WRONG
            like_slip &= scale > 0 and not self.comparison.gyro
            slips = like_slip and (fit.steady < _STEADY or count < _LONGER_THAN_A_SLIP)
            if not slips and not self._is_premature(verdict, stamp):
                self.record(verdict, stamp)
            if verdict.aspect is Aspect.UNITS and verdict.state is not State.UNOBSERVED:
                # A scale is either the sensor's fault or the odometry's.
                other = ODOMETRY if verdict.sensor != ODOMETRY else self.comparison.scaled
                if self.wrong(other, Aspect.UNITS):
                    self.record(Verdict(other, Aspect.UNITS, State.GOOD, verdict.text), stamp)
        # The more motion a fit has seen, the less the next can add, unless it is about to tell.
        wait = count * _STRIDE // 2
        if count >= _WINDOW and not self.withholds:
            wait = _RELAXED * (1 + (len(self._spans) > 2 * _WINDOW and not self._doubted))
        near = count < _WINDOW and not self._since and is_suspicious(fit)
        self._fit_due = stamp + (_EAGER if near else wait)


def _key(verdict: Verdict) -> _Key:
    return verdict.sensor, verdict.aspect
