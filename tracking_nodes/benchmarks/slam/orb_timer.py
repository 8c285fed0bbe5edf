"""The yardstick for odometry's speed: `cv2.ORB_create(1000).detectAndCompute` on a grey picture."""

import time

import cv2

from tracking_nodes.core.arrays import to_grey
from tracking_nodes.core.stream.readings import Image


class OrbTimer:
    def __init__(self) -> None:
        self._orb = cv2.ORB_create(1000)
        self._seconds: list[float] = []

    @property
    def mean_ms(self) -> float:
        return 1000 * sum(self._seconds) / max(len(self._seconds), 1)

    def add(self, image: Image) -> None:
        grey = to_grey(image.pixels)
        if not self._seconds:
            # Odometry is warmed up too.
            self._orb.detectAndCompute(grey, None)
        before = time.process_time()
        self._orb.detectAndCompute(grey, None)
        self._seconds.append(time.process_time() - before)
