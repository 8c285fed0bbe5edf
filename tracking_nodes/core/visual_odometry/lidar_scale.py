"""The length of a monocular map's unit, from LiDAR depth that comes some frames late."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Depth
from tracking_nodes.core.vision.rectification import RectifiedRig
from tracking_nodes.core.visual_odometry.front_end import CameraStep
from tracking_nodes.core.visual_odometry.lidar_depth import depths_at

OLDEST = 3 * SECOND // 2
"""Nanoseconds for which frames are kept, and so the latest that LiDAR depth may arrive."""
_WIDEST_GAP = SECOND // 2
"""Between two frames further apart, the camera's pose is not known well enough."""
_MAX_DEPTHS_PER_FRAME = 3
"""Of a backlog only the newest are used, so that it does not stall tracking."""
_MIN_LANDMARKS, _ENOUGH_LANDMARKS = 12, 60
"""For the median: the least to trust it, and the count at which older sweeps are left out."""
_SCATTER = 0.08
"""The median share by which landmarks may differ about the unit."""
_SWEEPS = 20
"""Kept, as a planar scanner meets few landmarks in each. More lag behind the scale's drift."""


class _Seen(NamedTuple):
    stamp: int
    step: Array | None
    ids: Array
    points: Array
    """In the view's frame and the map's unit."""


class LidarScale:
    """A median over the latest landmarks to be measured, so that it follows the map's drift."""

    def __init__(self, rig: RectifiedRig) -> None:
        self.unit: float | None = None
        self._rig = rig
        self._seen: deque[_Seen] = deque()
        self._ratios: deque[tuple[Array, Array]] = deque(maxlen=_SWEEPS)
        """Landmarks' ids and logarithms of metres per unit, newest first."""

    def remember(self, move: CameraStep, ids: Array, points: Array) -> None:
        stamp = move.track.frame.stamp
        self._seen.append(_Seen(stamp, move.step, ids, points))
        while len(self._seen) > 1 and self._seen[1].stamp < stamp - OLDEST:
            self._seen.popleft()

    def add(self, depths: Sequence[Depth]) -> str | None:
        """Why they were of no use, or "" if they were. None if none is of a tracked moment."""
        verdicts = [self._add(depth) for depth in depths[-_MAX_DEPTHS_PER_FRAME:]]
        return min((one for one in verdicts if one is not None), key=len, default=None)

    def _add(self, depth: Depth) -> str | None:
        if (seen := self._at(depth.stamp)) is None:
            return None
        pixels, units = self._rig.in_image(seen.points)
        inside = self._rig.image.contains(pixels)
        ratios = depths_at(depth.metres, pixels[inside], self._rig.image.fx) / units[inside]
        hit = np.isfinite(ratios)
        self._ratios.appendleft((seen.ids[inside][hit], np.log(ratios[hit])))
        logs = self._latest()
        if len(logs) < _MIN_LANDMARKS or not hit.any():
            return "too few of its points lie on what the camera tracks"
        middle = np.median(logs)
        if np.median(np.abs(logs - middle)) > _SCATTER:
            return "it disagrees with what the camera sees; check the LiDAR's mount and stamps"
        self.unit = float(np.exp(middle))
        return ""

    def _at(self, stamp: int) -> _Seen | None:
        """The landmarks as they were seen then, even if that image was dropped."""
        before = None
        for seen in self._seen:
            if seen.stamp == stamp:
                return seen
            if seen.stamp > stamp:
                if before is None or seen.step is None or seen.stamp - before > _WIDEST_GAP:
                    return None
                share = (seen.stamp - stamp) / (seen.stamp - before)
                then_from_view = matrices.from_vector(share * matrices.to_vector(seen.step))
                return seen._replace(points=matrices.apply(then_from_view, seen.points))
            before = seen.stamp
        return None

    def _latest(self) -> Array:
        """Each landmark counts once. A planar scanner needs several sweeps to meet enough."""
        latest: dict[int, float] = {}
        for ids, logs in self._ratios:
            latest = dict(zip(ids.tolist(), logs.tolist(), strict=True)) | latest
            if len(latest) >= _ENOUGH_LANDMARKS:
                break
        return np.array(list(latest.values()))
