"""Backgrounds for training: drawn clutter, plain rooms, and a few freely licensed photographs."""

import cv2
import numpy as np
from skimage import data

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.drawing import canvas_of
from tracking_nodes.training.clutter import Clutter

SIDE = 256

_PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket")
"""Those that scikit-image holds, and lists as CC0 or in the public domain."""
_WARM = np.array([(60, 90, 140), (110, 150, 200), (170, 195, 225), (30, 45, 80), (200, 210, 220)])
"""Colours of wood, walls and skin, so that colour alone does not tell a hand."""


class Backgrounds:
    def __init__(self, random: np.random.Generator) -> None:
        self._random, self._clutter = random, Clutter(random, _WARM)
        photographs = (getattr(data, name)() for name in _PHOTOGRAPHS)
        self._photographs = [canvas_of(one)[..., ::-1].copy() for one in photographs]

    def texture(self) -> Array:
        """A tile for clothes, skin and hair."""
        if self._random.random() < 0.5:
            return self._clutter.poster()
        return cv2.resize(self._photograph(), (128, 128), interpolation=cv2.INTER_AREA)

    def picture(self) -> Array:
        random = self._random
        if (chance := random.random()) < 0.25:
            return self._photograph()
        scene = self._clutter.scene()
        picture = cv2.resize(scene, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        if chance < 0.5:
            self._add_walls(picture)
        elif chance < 0.6:
            # Curtains, doors and shelves.
            strip = picture[: random.integers(1, 12)]
            picture = cv2.resize(strip, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        elif chance < 0.75:
            # Foliage and far buildings.
            small = cv2.resize(scene, (SIDE // 4,) * 2, interpolation=cv2.INTER_AREA)
            picture = cv2.addWeighted(np.tile(small, (4, 4, 1)), 0.6, self._photograph(), 0.4, 0)
        return picture

    def _add_walls(self, picture: Array) -> None:
        random = self._random
        colour = _WARM[random.choice((1, 2, 4, 4))] * random.normal(1, 0.08, 3)
        for _ in range(random.integers(2, 9)):
            upright = random.uniform(-0.3, 1.3, (2, 2))[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]
            corners = SIDE * (upright + random.normal(0, 0.04, (4, 2)))
            shade = (colour * random.uniform(0.55, 1.15)).tolist()
            cv2.fillConvexPoly(picture, corners.astype(np.int32), shade, cv2.LINE_AA)

    def _photograph(self) -> Array:
        random = self._random
        whole = self._photographs[
            random.choice(8, p=(0.25, 0.06, 0.12, 0.2, 0.2, 0.06, 0.05, 0.06))
        ]
        centre = random.uniform(0.25, 0.75, 2) * whole.shape[1::-1]
        angle = random.uniform(0, 360) if random.random() < 0.5 else random.normal(0, 10)
        matrix = cv2.getRotationMatrix2D(tuple(centre), angle, np.exp(random.uniform(-0.8, 0.9)))
        matrix[:, 2] += SIDE / 2 - centre
        picture = cv2.warpAffine(whole, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
        mixing = np.eye(3)[random.permutation(3)] if random.random() < 0.3 else np.eye(3)
        return cv2.transform(picture, mixing * np.exp(random.normal(0, 0.12, 3)))
