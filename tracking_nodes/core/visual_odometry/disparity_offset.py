"""The constant error of a stereo pair's disparities, measured against LiDAR depth.

A camera that is turned by a twentieth of a degree since its calibration shifts every disparity by
about a pixel. The images alone cannot tell that from a change of scale.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Depth
from tracking_nodes.core.verdicts import Aspect, State, Verdict
from tracking_nodes.core.vision.rectification import RectifiedRig
from tracking_nodes.core.visual_odometry.frame import StereoFrame
from tracking_nodes.core.visual_odometry.lidar_depth import depths_at
from tracking_nodes.core.visual_odometry.topics import RIGHT

_FRAMES = 16
"""Kept for depth that comes late: half a second at 30 Hz."""
_MOST_POINTS, _FEWEST_POINTS = 300, 20
"""Compared in one sweep. More take longer, and the median of fewer is not to be trusted."""
_SWEEPS, _INTERVAL = 15, SECOND
"""The median is over so many sweeps. Once it has them, it takes a new one this often."""
_SCATTER = 0.7
"""Pixels: the median by which points may differ about the offset. A wrong mount gives more."""
_NEGLIGIBLE = 0.25
"""Pixels. A good LiDAR-camera calibration leaves offsets of up to this, so they are not applied."""
_SWEEP_ERROR = 0.3
"""Pixels, 2 sigma, of one sweep's offset. The first sweeps must show so much more."""


class DisparityOffset:
    def __init__(self) -> None:
        self.pixels = 0.0
        """What the pair's disparities have too much."""
        self._frames: deque[tuple[StereoFrame, Array]] = deque(maxlen=_FRAMES)
        self._offsets: deque[float] = deque(maxlen=_SWEEPS)
        self._measured = 0

    def update(
        self, rig: RectifiedRig, frame: StereoFrame, corners: Array, depths: Sequence[Depth]
    ) -> None:
        """Takes a tracked frame, and depth images of it or of earlier ones."""
        self._frames.append((frame, corners))
        if len(self._offsets) == _SWEEPS and frame.stamp - self._measured < _INTERVAL:
            return
        by_stamp = {depth.stamp: depth for depth in depths}
        for earlier, its_corners in reversed(self._frames):
            if depth := by_stamp.get(earlier.stamp):
                self._measured = frame.stamp
                self._measure(rig, earlier, its_corners, depth)
                return

    def verdicts(self) -> list[Verdict]:
        if not self.pixels:
            return []
        text = (
            f"the stereo pair's disparities are {self.pixels:+.1f} px off the LiDAR's depth, "
            "which odometry corrects"
        )
        return [Verdict(RIGHT.name, Aspect.CALIBRATION, State.WRONG, text, "calibrate the pair")]

    def _measure(self, rig: RectifiedRig, frame: StereoFrame, corners: Array, depth: Depth) -> None:
        corners = corners[:: len(corners) // _MOST_POINTS + 1]
        pixels, per_metre = rig.in_image(rig.pinhole.rays(corners))
        inside = rig.image.contains(pixels)
        metres = depths_at(depth.metres, pixels[inside], rig.image.fx) / per_metre[inside]
        errors = frame.disparities(corners[inside]) - rig.pinhole.fx * rig.baseline / metres
        errors = errors[np.isfinite(errors)]
        if len(errors) < _FEWEST_POINTS:
            return
        middle = float(np.median(errors))
        if np.median(np.abs(errors - middle)) < _SCATTER:
            self._offsets.append(middle)
            offset = float(np.median(self._offsets))
            least = _NEGLIGIBLE + _SWEEP_ERROR / len(self._offsets) ** 0.5
            self.pixels = offset if abs(offset) > (_NEGLIGIBLE if self.pixels else least) else 0.0
