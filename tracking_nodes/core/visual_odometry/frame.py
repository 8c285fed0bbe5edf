"""One moment's pictures, as the ideal camera sees them. What is costly is made only on demand."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.vision.depth_icp import NO_COARSE_DEPTH, coarse_depth_of
from tracking_nodes.core.vision.features import Extractor, Features
from tracking_nodes.core.vision.klt import Pyramid
from tracking_nodes.core.vision.stereo import disparities

_DEPTH_NOISE = 0.006
"""Of a depth camera's inverse depth, in 1/m, with its bias and its lag behind the colour."""
_DISPARITY_NOISE = 0.4
"""Pixels, 1 sigma. It weighs stereo depth against reprojection in bundle adjustment."""
_PIXELS_A_FEATURE = 300
"""About 1,000 features at 640x480, and more in larger images, at the same density."""
_AROUND = 2
"""Pixels to each side, for a depth. More average more noise, but meet more depth edges."""


class Frame:
    """A monocular frame."""

    inverse_depth_noise = 1.0
    inverse_depth_offset = 0.0
    """What is taken off each measurement, in 1/m."""
    ranging = False
    """Whether its camera measures depth."""
    lag = 0.0
    bias_gain = 0.0
    """What each adjustment adds to the weight of the calibration biases found so far."""

    def __init__(self, stamp: int, pinhole: Pinhole, grey: Array) -> None:
        self.stamp = stamp
        self.pinhole = pinhole
        self.grey = grey
        self.pyramid = Pyramid(grey)

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self.grey)

    @cached_property
    def features(self) -> Features:
        return self.extractor.detect(max(self.grey.size // _PIXELS_A_FEATURE, 1000))

    def inverse_depth(self, pixels: Array) -> Array:
        """Inverse depth; NaN where there is no reading."""
        return np.full(len(pixels), np.nan)

    def coarse_depth(self) -> Array:
        return NO_COARSE_DEPTH


class DepthFrame(Frame):
    inverse_depth_noise = _DEPTH_NOISE
    ranging = True

    def __init__(
        self,
        stamp: int,
        pinhole: Pinhole,
        grey: Array,
        depth: Callable[[], Array] | None,
        lag: float,
    ) -> None:
        super().__init__(stamp, pinhole, grey)
        self.lag = lag
        self._load = depth

    @cached_property
    def _metres(self) -> Array | None:
        return self._load() if self._load else None

    def coarse_depth(self) -> Array:
        return NO_COARSE_DEPTH if self._metres is None else coarse_depth_of(self._metres)

    def inverse_depth(self, pixels: Array) -> Array:
        """The mean round each pixel, unless the pixel lies on the edge of an object."""
        if self._metres is None:
            return super().inverse_depth(pixels)
        return _inverse_depths(self._metres, np.rint(pixels).astype(np.int64, order="C"))


class StereoFrame(Frame):
    ranging = True
    bias_gain = 15.0
    """Far depths hang on the biases, so biases that followed the scene would bend the scale."""

    def __init__(
        self,
        stamp: int,
        pinhole: Pinhole,
        grey: Array,
        right: Callable[[], Array] | None,
        baseline: float,
        disparity_offset: float = 0.0,
    ) -> None:
        super().__init__(stamp, pinhole, grey)
        self._load = right
        self._per_pixel = 1 / (pinhole.fx * baseline)
        self.inverse_depth_noise = _DISPARITY_NOISE * self._per_pixel
        self.inverse_depth_offset = disparity_offset * self._per_pixel

    @cached_property
    def _right(self) -> Pyramid | None:
        return Pyramid(self._load()) if self._load else None

    def disparities(self, pixels: Array) -> Array:
        """As they are measured; NaN where there is none."""
        if self._right is None:
            return np.full(len(pixels), np.nan)
        return disparities(self.pyramid, self._right, pixels)

    def inverse_depth(self, pixels: Array) -> Array:
        return self.disparities(pixels) * self._per_pixel - self.inverse_depth_offset


@kernel
def _inverse_depths(metres: Array, pixels: Array) -> Array:
    means, (height, width) = np.full(len(pixels), np.nan), metres.shape
    for index in range(len(pixels)):
        count, total, least, most = 0, 0.0, np.inf, 0.0
        for row in range(pixels[index, 1] - _AROUND, pixels[index, 1] + _AROUND + 1):
            for column in range(pixels[index, 0] - _AROUND, pixels[index, 0] + _AROUND + 1):
                depth = metres[min(max(row, 0), height - 1), min(max(column, 0), width - 1)]
                if 0.05 < depth < np.inf:
                    count, total = count + 1, total + 1 / depth
                    least, most = min(least, 1 / depth), max(most, 1 / depth)
        if count >= 5 and most - least < 0.04 * total / count + 2 * _DEPTH_NOISE:
            means[index] = total / count
    return means
