"""What every simulated place has: textured solids, lamps, and things that move."""

import math
from functools import cached_property

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator import raycast
from tracking_nodes.sources.simulator.people import Outfit
from tracking_nodes.sources.simulator.shapes import Shape
from tracking_nodes.sources.simulator.textures import TexturePainter

HEIGHT = 2.7
"""Of every ceiling."""


class Scene:
    lamp_reach = math.inf
    """In a large scene a lamp's light fades to nothing this far away, which bounds the work."""

    def __init__(self, seed: int) -> None:
        self.paint = TexturePainter(seed)
        self.fixed: list[Shape] = []
        self.lamps: list[tuple[float, float, float]] = []
        self._textures: list[Array] = []
        # Patterned clothes, so that people attract features as real ones do.
        tailor = TexturePainter(seed=1)
        self.outfit = Outfit(
            shirt=self.keep(tailor.patchwork(14)),
            trousers=self.keep(tailor.patchwork(10) * (0.8, 0.55, 0.4)),
            skin=self.keep(tailor.plain((120, 150, 200), 0.01)),
            dark=self.keep(tailor.plain((40, 38, 38))),
        )

    def movers(self, time: float) -> list[list[Shape]]:
        """The parts of each thing that moves."""
        return []

    def keep(self, texture: Array) -> int:
        """Returns the index by which shapes name the texture."""
        self._textures.append(raycast.mipmaps(texture.astype(np.float32)))
        return len(self._textures) - 1

    @cached_property
    def atlas(self) -> Array:
        """Every texture. The scene is complete once this is read."""
        atlas = np.stack(self._textures)
        del self._textures
        return atlas
