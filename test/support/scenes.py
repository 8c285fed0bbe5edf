"""Small pictures and recordings with known truth."""

import csv
from contextlib import closing
from functools import cache

import cv2
import numpy as np

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Boxes, Detection, Image
from tracking_nodes.storage.bag_writer import BagWriter

START = 1_700_000_000 * SECOND
PERIOD = SECOND // 20
FIRST_BOX = "[60,80,48,48]"


@cache
def _texture(seed, cells, low, high):
    coarse = np.random.default_rng(seed).integers(low, high, (cells, cells, 3), np.uint8)
    return cv2.resize(coarse, (320, 320), interpolation=cv2.INTER_CUBIC)


def scene(box):
    """A 320x240 picture with a patterned target at `box`, or without one."""
    pixels = _texture(0, 30, 90, 150)[:240].copy()
    if box:
        x, y, w, h = box
        place = np.array([[w / 320, 0, x - 0.5], [0, h / 320, y - 0.5]])
        target = _texture(1, 6, 0, 255)
        cv2.warpAffine(target, place, (320, 240), pixels, borderMode=cv2.BORDER_TRANSPARENT)
    return pixels


def true_box(index):
    return Box(60 + 80 * (1 - np.cos(index / 20)), 80 + 30 * np.sin(index / 15), 48, 48)


def frame(index):
    return Image(START + index * PERIOD, "camera", scene(true_box(index)))


def boxes(stamp, *detections):
    found = tuple(one if isinstance(one, Detection) else Detection(one) for one in detections)
    return Boxes(stamp, "camera", found)


def write_bag(folder, readings):
    """`readings` holds (topic, reading) pairs."""
    with closing(BagWriter(folder)) as bag:
        for topic, reading in sorted(readings, key=lambda pair: pair[1].stamp):
            bag.write(topic, reading, reading.stamp)
    return folder


def camera_bag(folder, count=30, topic="/image"):
    return write_bag(folder, [(topic, frame(index)) for index in range(count)])


def write_video(path, count=30):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 20, (320, 240))
    for index in range(count):
        video.write(frame(index).pixels)
    video.release()
    return path


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def row_boxes(rows):
    return np.array([[float(row[key] or "nan") for key in "xywh"] for row in rows])
