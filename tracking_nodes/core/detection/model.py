"""A trained detector, and what it finds in one image."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.heads import Found, decode
from tracking_nodes.core.detection.network import Network
from tracking_nodes.core.detection.preprocessing import resized, scale_for
from tracking_nodes.core.detection.selector import Selector
from tracking_nodes.core.geometry.box import Box

RESOLUTION = 320
"""Pixels across a 4:3 input, as in training. More finds smaller targets, and takes longer."""
MIN_SCORE = 0.7
"""Training lowers the scores until hardly any image without a target reaches 0.5."""


class TargetClass(NamedTuple):
    label: str
    width: float
    height: float

    @property
    def size(self) -> float:
        return max(self.width, self.height)


@dataclass(frozen=True)
class Model:
    network: Network
    targets: tuple[TargetClass, ...]
    selector: Selector

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(target.label for target in self.targets)


class DetectorImage:
    """An image as the network takes it: BGR, with the area of a 4:3 one `resolution` wide."""

    def __init__(self, pixels: Array, resolution: int = RESOLUTION) -> None:
        self._height, self._width = pixels.shape[:2]
        self.scale = scale_for(resolution, self._width, self._height)
        size = max(round(self._width * self.scale), 1), max(round(self._height * self.scale), 1)
        self.pixels = resized(pixels, size)

    def search(self, network: Network, heads: Collection[int], min_score: float) -> list[Found]:
        """Best first, in pixels of the original image and cut to its edges."""
        across, down = self._width / self.pixels.shape[1], self._height / self.pixels.shape[0]
        found = []
        for one in decode(network.run(self.pixels, heads), min_score):
            x, y, w, h = one.box
            box = Box(x * across, y * down, w * across, h * down).clipped(self._width, self._height)
            if box.w and box.h:
                found.append(one._replace(box=box))
        return found
