"""Frames with the shipped model's targets, drawn without the code that trained it."""

from functools import cache

import cv2
import numpy as np

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.storage.detector_model import SHIPPED, read_model
from tracking_nodes.storage.target_pictures import read_picture

CAMERA = "optical"
INFO = Rig().calibration(CAMERA, 0)


@cache
def shipped():
    return read_model(SHIPPED)


def box_at(depth, x=320, y=240):
    side = round(0.4 * INFO.k[0, 0] / depth)
    return Box(x - side // 2, y - side // 2, side, side)


def frame_with(**boxes):
    blotches = np.random.default_rng(3).integers(60, 200, (12, 16, 3), np.uint8)
    pixels = cv2.resize(blotches, (640, 480), interpolation=cv2.INTER_CUBIC)
    for label, (x, y, w, h) in boxes.items():
        picture = cv2.resize(read_picture(f"sim:{label}"), (w, h), interpolation=cv2.INTER_AREA)
        np.copyto(pixels[y : y + h, x : x + w], picture[..., :3], where=picture[..., 3:] > 127)
    return pixels
