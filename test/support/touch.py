"""A wall with hands on it, as `gesture` would report them."""

import numpy as np

from support.scenes import START, write_bag
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture.labels import TOUCHING
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Boxes, Detection
from tracking_nodes.core.touch.screen import Screen
from tracking_nodes.storage.screen_file import write_screen

PERIOD = SECOND // 40
UNIT_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))


def metres(x, y):
    """A 3 by 1.7 m screen, under a scanner that looks down from above its middle."""
    return 0.1 + 1.7 * y, 3.0 * x - 1.5


SCREEN = Screen("laser", tuple(metres(*corner) for corner in UNIT_CORNERS))


def hand(x, y, name="a", label=TOUCHING):
    return Detection(Box(0, 0, 0, 0), label=label, id=name, position=(*metres(x, y), 0.0))


def held(x, y, scans, name="a"):
    return [[hand(x, y, name)]] * scans


def slide(start, end, scans, name="a"):
    return [[hand(x, y, name)] for x, y in np.linspace(start, end, scans).tolist()]


def lifted(scans=1):
    return [[]] * scans


def corners_held(places=UNIT_CORNERS, scans=30):
    return [one for place in places for one in held(*place, scans) + lifted(3)]


def stamped(scans, first=0, frame="laser"):
    """`scans` holds a list of hands for each."""
    numbered = enumerate(scans, first)
    return [Boxes(START + index * PERIOD, frame, tuple(hands)) for index, hands in numbered]


def hands_bag(folder, readings, topic="/gesture/hands"):
    return write_bag(folder, [(topic, one) for one in readings])


def screen_file(folder):
    write_screen(folder / "screen.yaml", SCREEN)
    return folder / "screen.yaml"
