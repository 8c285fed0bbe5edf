"""A figure that faces the camera, drawn flat. Places are metres from its hip: its right, and up."""

import math
from itertools import pairwise

import cv2
import numpy as np

from tracking_nodes.benchmarks.gesture.runs import GestureRun
from tracking_nodes.core.stream.readings import Image

RATE, SCALE = 15, 110
REST = (0.3, 0.0)
SKIN = (120, 150, 205)

_noise = np.random.default_rng(0)
ROOM = cv2.resize(_noise.integers(150, 200, (12, 16, 3), np.uint8), (320, 240), None, 0, 0, 0)


def moves(*places):
    """Half a second to each place in turn."""
    shares = (1 - np.cos(np.linspace(0, math.pi, 9)[1:, None])) / 2
    legs = (a + shares * np.subtract(b, a) for a, b in pairwise(places))
    return np.concatenate([[places[0]] * 3, *legs])


def swipe(start, end):
    return moves(REST, start, start, end, end, REST, REST)


def draw(canvas, hand, hip=0.0, skin=SKIN, bare=False):
    def line(a, b, width, colour):
        ends = [(round(160 - SCALE * (hip + x)), round(170 - SCALE * y)) for x, y in (a, b)]
        cv2.line(canvas, *ends, colour, round(SCALE * width), cv2.LINE_AA)

    shoulder = np.array([0.15, 0.5])
    elbow = (shoulder + hand) / 2 + (0.03, -0.1)
    line((0, 0.4), (0, -0.7), 0.4, (90, 50, 30))
    line((0, 0.72), (0, 0.78), 0.15, skin)
    line(shoulder, elbow, 0.09, (90, 50, 30))
    line(elbow, hand, 0.06, skin if bare else (90, 50, 30))
    line(hand, hand, 0.09, skin)
    return canvas


def watch(pictures, **given):
    run = GestureRun(["/image"], given)
    for index, pixels in enumerate(pictures):
        run.take("/image", Image((1 + index) * 10**9 // RATE, "camera", pixels))
    run.finish()
    return run


def ids(run):
    return {hand.id for result in run.results for hand in result.present}
