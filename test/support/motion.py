"""Cameras that look at a wide, patterned wall, and what the motion detector makes of them."""

from functools import cache

import cv2
import numpy as np

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.motion.detector import MotionDetector
from tracking_nodes.core.motion.parameters import MotionParameters
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image

WIDTH, HEIGHT, SIDE = 192, 144, 32
RATE = 20


@cache
def wall(seed=0):
    random = np.random.default_rng(seed)
    colours = cv2.resize(random.uniform(70, 150, (10, 30, 3)), (900, 300), None, 0, 0, 2)
    grain = cv2.resize(random.uniform(-25, 25, (60, 180)), (900, 300), None, 0, 0, 2)
    return (colours + grain[..., None]).astype(np.float32)


def view(box=None, at=(40, 60), seed=0):
    """Floats. `at` is the view's corner on the wall, and `box` a bright thing in the view."""
    shift = np.array([[1.0, 0, -at[0]], [0, 1, -at[1]]])
    pixels = cv2.warpAffine(wall(seed), shift, (WIDTH, HEIGHT))
    if box:
        checks = np.random.default_rng(1).uniform((0, 170, 190), (90, 250, 250), (4, 4, 3))
        pixels[box.y : box.y + SIDE, box.x : box.x + SIDE] = checks.repeat(8, 0).repeat(8, 1)
    return pixels


def walker(index):
    return Box(10 + 3 * index, 50, SIDE, SIDE)


def shot(pixels, index, noise=2.0):
    grain = np.random.default_rng(index).standard_normal(pixels.shape, np.float32)
    return (pixels + noise * grain).clip(0, 255).round().astype(np.uint8)


def watch(pictures, **parameters):
    detector = MotionDetector(MotionParameters(**parameters))
    return [
        detector.detect(Image(index * SECOND // RATE, "camera", pixels))
        for index, pixels in enumerate(pictures)
    ]


def film(count, scene, noise=2.0, **parameters):
    return watch((shot(scene(index), index, noise) for index in range(count)), **parameters)


def quiet(results):
    return not any(one.detections or one.small_mask.any() for one in results)
