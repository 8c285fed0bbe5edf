"""What light, a lens and a sensor do to a scene."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

_NOISE = 512


class CameraEffects:
    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._noise = random.normal(128, 32, (_NOISE, _NOISE, 3)).clip(0, 255).astype(np.uint8)

    def shoot(self, scene: Array) -> Array:
        return self._sense(self._blur(self._light(scene)))

    def _light(self, scene: Array) -> Array:
        random, size = self._random, scene.shape[1::-1]
        cells = random.integers(2, 6)
        shade = 128 * np.exp(random.normal(0, 0.3 * random.random(), (cells, cells, 1)))
        light = shade * np.exp(random.normal(0.08, 0.3) + random.normal(0, 0.07, 3))
        field = cv2.resize(light.clip(24, 255).astype(np.uint8), size)
        if random.random() < 0.15:
            shadow = cv2.fillConvexPoly(
                field * 0, np.array(random.random((3, 2)) * size, np.int32), (1, 1, 1)
            )
            field -= shadow * (field // int(random.integers(2, 5)))
        haze = 50 * random.uniform(-1, 1) ** 3
        curve = haze + (255 - haze) * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.2))
        return cv2.LUT(cv2.multiply(scene, field, scale=1 / 128), curve.clip(0).astype(np.uint8))

    def _blur(self, scene: Array) -> Array:
        random = self._random
        if (chance := random.random()) < 0.25:
            reach = random.uniform(-3, 3, 2)
            streak = np.zeros((7, 7), np.float32)
            np.add.at(
                streak, tuple(np.linspace(3.5 - reach, 3.5 + reach, 16).astype(int).T), 1 / 16
            )
            return cv2.filter2D(scene, -1, streak)
        return cv2.GaussianBlur(scene, (5, 5), random.uniform(0.3, 1.2)) if chance < 0.6 else scene

    def _sense(self, scene: Array) -> Array:
        random, (height, width) = self._random, scene.shape[:2]
        y, x = random.integers(_NOISE - height), random.integers(_NOISE - width)
        noise, share = self._noise[y : y + height, x : x + width], 0.35 * random.random() ** 2
        scene = cv2.addWeighted(scene, 1, noise, share, -128 * share)
        if random.random() < 0.2:
            return cv2.cvtColor(cv2.cvtColor(scene, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        if random.random() < 0.15:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 95))]
            return cv2.imdecode(cv2.imencode(".jpg", scene, quality)[1], cv2.IMREAD_COLOR)
        return scene
