"""Checks a calibration against itself: the principal point shows the size that K was made for."""

import math
from dataclasses import replace

import numpy as np

from tracking_nodes.core.geometry.lens import same_calibration
from tracking_nodes.core.stream.readings import CameraInfo, Reading
from tracking_nodes.core.verdicts import Aspect, State, Verdict

_OFF_CENTRE = math.log(1.2)
"""Of the principal point over the image's centre. No lens sits so far off in both directions."""
_NEAR = math.log(1.08)
"""The same ratio, as sound cameras have it."""
_RATIOS = (2, 4, 1.5, 3, 1.25, 4 / 3, 1.6, 2.25, 2.5, 5, 6, 8)
"""Between a camera's usual resolutions, the most usual first."""
_SMALLEST = 32
"""Pixels. In a smaller image, half a pixel of convention would look like another size."""
_RARER = 0.004
"""What each place in that list adds to the logarithm of a ratio's miss."""


class CalibrationSize:
    def __init__(self, name: str) -> None:
        self._name = name
        self.verdict: Verdict | None = None
        self._last: tuple[CameraInfo, CameraInfo] | None = None

    def apply(self, reading: Reading) -> Reading:
        """With K and P scaled to the image, if they are certainly those of another resolution."""
        if not isinstance(reading, CameraInfo):
            return reading
        if not self._last or not same_calibration(reading, self._last[0]):
            self._last = reading, self._judged(reading)
        given, used = self._last
        return reading if used is given else replace(used, stamp=reading.stamp)

    def _judged(self, info: CameraInfo) -> CameraInfo:
        self.verdict, centre = None, (info.k[:2, 2] + 0.5).tolist()
        if not (min(*centre, info.width, info.height, info.k[0, 0]) > 0.5 and sum(centre) < np.inf):
            return info
        across, down = math.log(info.width / 2 / centre[0]), math.log(info.height / 2 / centre[1])
        size = f"{info.width}x{info.height}"
        text = f"the principal point is at ({centre[0] - 0.5:.0f}, {centre[1] - 0.5:.0f}) of {size}"
        self.verdict = Verdict(self._name, Aspect.CALIBRATION, State.GOOD, text)
        if min(info.width, info.height) < _SMALLEST:
            return info
        if info.cropped or across * down < 0 or min(abs(across), abs(down)) < _OFF_CENTRE:
            return info
        text += ", so the calibration is for another resolution"
        cure = f"calibrate the camera at {size}"
        if (factor := _usual_factor(across, down, info)) is None:
            cure += ", or state the crop in the CameraInfo's roi"
            self.verdict = self.verdict._replace(
                state=State.WRONG, text=text, cure=cure, withholds=True
            )
            return info
        shift = (factor - 1) / 2
        resize = np.array([[factor, 0, shift], [0, factor, shift], [0, 0, 1]])
        info = replace(info, k=resize @ info.k, p=resize @ info.p)
        (fx, _, cx), (_, fy, cy) = info.k[:2]
        text += (
            f", {info.width / factor:.0f}x{info.height / factor:.0f}; the node scales it to "
            f"fx {fx:.1f}, fy {fy:.1f}, cx {cx:.1f}, cy {cy:.1f}"
        )
        self.verdict = self.verdict._replace(state=State.WRONG, text=text, cure=cure, size=factor)
        return info


def _usual_factor(across: float, down: float, info: CameraInfo) -> float | None:
    """From the logarithms of the two ratios. A pixel's error matters less along the longer side."""
    logs = np.copysign(np.log(_RATIOS), across)
    mean = np.average((across, down), weights=(info.width**2, info.height**2))
    fits = np.maximum(abs(logs - across), abs(logs - down)) < _NEAR
    misses = np.where(fits, abs(logs - mean) + _RARER * np.arange(len(logs)), np.inf)
    return _RATIOS[int(misses.argmin())] ** math.copysign(1, across) if fits.any() else None
