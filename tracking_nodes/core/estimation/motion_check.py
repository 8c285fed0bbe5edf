"""Keeps comparing a sensor's own motion with another stream's, and holds the verdicts.

Two tests run on strides of motion. The innovation of the last second shows a passing fault, such
as wheel slip. The fit over the last ten seconds of motion shows a wrong set-up.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import lengths
from tracking_nodes.core.estimation.motion_fit import UNEXPLAINED, fit_motion
from tracking_nodes.core.estimation.motion_refinement import MotionFit
from tracking_nodes.core.estimation.motion_verdicts import (
    Latencies,
    MotionComparison,
    is_suspicious,
)
from tracking_nodes.core.estimation.odometer import Odometer
from tracking_nodes.core.estimation.stride_history import STRIDE, StrideHistory
from tracking_nodes.core.estimation.strides import FEWEST, LINEAR, MOVING
from tracking_nodes.core.estimation.verdict_log import NOTABLE, VerdictKey, VerdictLog, key_of
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict

_WINDOW = 32
"""Strides with motion in a fit. A fault has to last for half of them, and so has its end."""
_MEMORY = 120 * SECOND
"""Older motion is forgotten. Its verdicts stand."""
_EAGER, _USUAL, _SETTLED = SECOND // 2, 3 * SECOND // 2, 3 * SECOND
"""Between innovation tests: when a fit is about to tell, as a rule, and once all has agreed."""
LONGEST_PAUSE = 8 * SECOND
"""The same for a node that calls `expedite`, or that no slip concerns. TF keeps 10 s."""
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
_STEADY = 0.75
"""The share of strides that a scale must explain, if slipping wheels would look the same."""
_LONGER_THAN_A_SLIP = 12
"""Strides that such a scale needs. Wheels that spin as the robot sets off grip sooner."""
_LONGEST_SLIP = 15 * SECOND
"""Of a robot that still moves. What lasts longer is a change of scale."""
_LATE = 0.75
"""Periods by which a driver that stamps on arrival may be late."""

_PASSING = ODOMETRY, Aspect.MOTION


class MotionCheck(VerdictLog):
    def __init__(self, comparison: MotionComparison, sensor: Odometer, reference: Odometer) -> None:
        super().__init__(comparison.unobserved())
        self.comparison, self._sensor, self._reference = comparison, sensor, reference
        self.thorough = False
        """Whether all motion is kept, for `conclude`."""
        self.pause = _SETTLED
        """Between tests, once all has agreed."""
        self.longest_slip = _LONGEST_SLIP
        self.sweep = 0.0
        """Seconds that the sensor takes for a reading. Its stamp may be that much later."""
        self.fit: MotionFit | None = None
        self._mount = Pose()
        self._history = StrideHistory(comparison, sensor, reference)
        self._scales = np.full(2, np.nan)
        """Linear and angular, from the last fits that showed them."""
        self._slipping_from = self._tested = self._due = self._fit_due = self._unfitted = 0
        self._suspected: dict[VerdictKey, int] = {}
        """When a fit first found a fault in what had been good."""
        self._concluded = False

    def verdicts(self) -> list[Verdict]:
        brief = self._tested - self._since.get(_PASSING, -NOTABLE) < NOTABLE
        return [one for one in super().verdicts() if not brief or key_of(one) != _PASSING]

    def remount(self, reference_from_sensor: Pose, stamp: int) -> None:
        """The motion so far is judged anew, so that a corrected mount counts at once."""
        if max(reference_from_sensor.distance(self._mount)) > _SAME_MOUNT:
            self._mount, self._history.mount = reference_from_sensor, reference_from_sensor.matrix
            if self.wrong(self.comparison.sensor, Aspect.MOUNT):
                self._end((self.comparison.sensor, Aspect.MOUNT), stamp)
            self._fit(stamp, _WINDOW)

    def is_due(self, stamp: int) -> bool:
        return stamp >= self._due

    def expedite(self) -> None:
        """Ends a pause, because the node has a suspicion of its own."""
        self._due = min(self._due, self._tested + _USUAL)

    def test(self, stamp: int) -> None:
        """Call it when it is due, after both streams have been fed."""
        since = 0 if self.thorough else stamp - _MEMORY
        self._tested = stamp
        self._sensor.flush(since)
        self._reference.flush(since)
        added = self._history.extend(since)
        self._unfitted += added
        surprised = self._test_innovation(stamp, added)
        if self._unfitted and (surprised or stamp >= self._fit_due) and not self.wrong(*_PASSING):
            self._fit(stamp, _WINDOW)
        eager = added and (len(self._history) < 2 * FEWEST or self._fit_due <= stamp + _EAGER)
        settled = not (surprised or self._since) and 3 * len(self._history) >= 2 * _WINDOW
        eager = eager and not self.wrong(*_PASSING)
        self._due = stamp + (_EAGER if eager else self.pause if settled else _USUAL)

    def conclude(self, stamp: int) -> None:
        """A last fit. If `thorough` it is of all the motion, which is more exact than a window."""
        self.test(stamp)
        self._concluded = self.thorough
        if self.thorough or not self.wrong(*_PASSING):
            self._fit(stamp, len(self._history) if self.thorough else _WINDOW)

    def clear_faults(self, stamp: int) -> None:
        """Ends every fault, for when the reference is gone and nothing disagrees any more."""
        for key in list(self._since):
            self._end(key, stamp)
        self._history.keep(slice(0))

    def _test_innovation(self, stamp: int, added: int) -> bool:
        """Judges the newest strides by the last fit. True if that does not explain them."""
        count, fit = min(max(added, _RECENT), _RECENT + 1, len(self._history)), self.fit
        if not added or count < _RECENT:
            if not added and self.wrong(*_PASSING):
                self.record(self.comparison.passing(), stamp)
            return False
        strides = self._history.strides(slice(-count, None))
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
                self._history.keep(slice(-count, None))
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
            self._slipping_from = int(self._history.spans[-count, 0]) - _USUAL
        if stamp - self._since.get(_PASSING, stamp) >= NOTABLE:
            lasting = slips or stalled or stamp - self._since[_PASSING] >= 2 * NOTABLE
            kept = self._history.spans[:, 1] < (self._slipping_from if lasting else stamp + 1)
            self._history.keep(kept)
        self.record(self.comparison.passing(slips, stalled), stamp)

    def _is_premature(self, verdict: Verdict, stamp: int) -> bool:
        """What was good is called wrong by two separate windows only, unless that does harm."""
        old = self._verdicts.get(key := key_of(verdict))
        if verdict.state is State.WRONG and old and old.state is State.GOOD:
            waited = stamp - self._suspected.setdefault(key, stamp)
            return not verdict.withholds and waited < _RELAXED and not self._concluded
        self._suspected.pop(key, None)
        return False

    def _latencies(self) -> Latencies:
        """A camera is stamped at its exposure. The others' drivers often stamp on arrival."""
        comparison = self.comparison
        ours = _LATE * self._sensor.period * (comparison.planar or comparison.gyro)
        theirs = _LATE * self._reference.period * (comparison.reference == ODOMETRY)
        return Latencies(self.sweep + ours, theirs)

    def _fit(self, stamp: int, count: int) -> None:
        history = self._history
        count, history.unsigned = min(count, len(history)), history.may_be_unsigned()
        if count < FEWEST or not (fit := fit_motion(history.strides(history.newest(count)))):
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
        wait = count * STRIDE // 2
        if count >= _WINDOW and not self.withholds:
            wait = _RELAXED * (1 + (len(self._history) > 2 * _WINDOW and not self._suspected))
        near = count < _WINDOW and not self._since and is_suspicious(fit)
        self._fit_due = stamp + (_EAGER if near else wait)
