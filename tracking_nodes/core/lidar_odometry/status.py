"""The tracking state of `lidar_odometry`, and its diagnostics."""

from collections import Counter

import numpy as np

from tracking_nodes.core.diagnostics import Diagnostic, Level, tf_withheld
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.lidar_odometry.prediction import TrackedSweep
from tracking_nodes.core.lidar_odometry.result import LidarState
from tracking_nodes.core.lidar_odometry.scan_to_map import FEWEST_POINTS

_DIRECTIONS = ("x", "y", "z", "roll", "pitch", "yaw")
_UNSEEN = (LidarState.DEGENERATE, LidarState.BRIDGING, LidarState.LOST)


class LidarStatus:
    def __init__(self) -> None:
        self.state = LidarState.STARTING
        self.counts: Counter[LidarState] = Counter()
        self.degenerate: tuple[str, ...] = ()
        """The robot's axes that are nearest to the directions that the last sweep left open."""
        self.carried_by = ""
        """What gives the motion that the last sweep did not."""
        self._cause = ""
        self._timing: list[Diagnostic] = []

    def record(
        self, sweep: Sweep | None, tracked: TrackedSweep | None, child_from_lidar: Pose
    ) -> None:
        """`sweep` is None if none came, and `tracked` until one has had enough points."""
        count = len(tracked.sweep.points) if tracked else 0
        self._cause = "the sweep does not fit the map"
        if count < FEWEST_POINTS:
            self._cause = "the sweep has too few returns beyond min_range; is the LiDAR covered?"
        if sweep:
            self._note_timing(sweep)
        else:
            self._cause = "the LiDAR's sweeps have stopped; check its driver"
        if tracked:
            self.state = self._state(tracked)
            self.counts[self.state] += 1
            self._name_unseen(tracked, child_from_lidar)

    def diagnostics(self, tf_obstacle: str) -> list[Diagnostic]:
        state, found = self.state, []
        if state is LidarState.TRACKING:
            found.append(Diagnostic(Level.OK, "state", state.value))
        elif state is not LidarState.WITHHELD:
            text = f"{state.value}: {self._cause or 'waiting for the first sweep'}"
            if state is LidarState.DEGENERATE:
                text = f"degenerate: the scene does not show {', '.join(self.degenerate)}"
            text += f" (going by {self.carried_by})" if self.carried_by else ""
            level = Level.ERROR if state is LidarState.LOST else Level.WARN
            found.append(Diagnostic(level, "state", text))
        if past := [f"{self.counts[one]} {one.value}" for one in _UNSEEN if self.counts[one]]:
            text = f"of {self.counts.total()} sweeps, not all were tracked: {', '.join(past)}"
            found.append(Diagnostic(Level.OK, "sweeps", text, past=True))
        found += tf_withheld(tf_obstacle)
        return found + self._timing

    def _state(self, tracked: TrackedSweep) -> LidarState:
        if self.state is LidarState.STARTING or not len(tracked.unseen):
            return LidarState.TRACKING
        if tracked.registration:
            return LidarState.DEGENERATE
        lost = not tracked.aid and (tracked.held or self.state is LidarState.LOST)
        return LidarState.LOST if lost else LidarState.BRIDGING

    def _name_unseen(self, tracked: TrackedSweep, child_from_lidar: Pose) -> None:
        self.degenerate, self.carried_by = (), ""
        if self.state is LidarState.DEGENERATE:
            map_from_child = tracked.motion.pose[:3, :3] @ child_from_lidar.rotation_matrix.T
            shares = np.square(tracked.unseen @ np.kron(np.eye(2), map_from_child)).sum(0)
            nearest = sorted(np.argsort(-shares)[: len(tracked.unseen)])
            self.degenerate = tuple(_DIRECTIONS[axis] for axis in nearest)
        if self.state in (LidarState.DEGENERATE, LidarState.BRIDGING):
            unaided = "the IMU" if tracked.inertial else "the last velocity"
            self.carried_by = f"the {tracked.aid.source}" if tracked.aid else unaided

    def _note_timing(self, sweep: Sweep) -> None:
        if sweep.warning:
            self._timing = [Diagnostic(Level.WARN, "point times", sweep.warning)]
        elif sweep.times is not None:
            self._timing = []
        elif len(sweep.points):
            text = "the points have no times, so each sweep is taken as already deskewed"
            self._timing = [Diagnostic(Level.OK, "point times", text)]
