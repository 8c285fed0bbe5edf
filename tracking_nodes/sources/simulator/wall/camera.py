"""A camera on the ceiling that looks over people's heads at the screen."""

import math
from functools import lru_cache
from itertools import starmap

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import CameraInfo
from tracking_nodes.sources.simulator.wall.stage import (
    CORNERS,
    PLANE,
    Colour,
    Person,
    Stage,
    on_screen,
)

FRAME = "camera_optical"
RATE = 20
MOUNT = Pose.from_rpy((1.5, -2.3, 3.1), (-math.pi / 2 - 0.6, 0, 0))
PINHOLE = Pinhole(400.0, 400.0, 319.5, 179.5, 640, 360)

_CAMERA_FROM_WALL = MOUNT.inverse().matrix
_SLIDE = (480, 272)
_SLIDE_SECONDS, _SCROLL = 2.5, 25
_EXPOSURE = 0.008
_NOISE = 2.5
_SUBPIXEL = 4


def calibration(stamp: int) -> CameraInfo:
    k, size = PINHOLE.k, PINHOLE[4:]
    return CameraInfo(stamp, FRAME, *size, k, "plumb_bob", np.zeros(5), np.eye(3), k @ np.eye(3, 4))


def project(points: Array) -> Array:
    return PINHOLE.project(points @ _CAMERA_FROM_WALL[:3, :3].T + _CAMERA_FROM_WALL[:3, 3])


def palm_of(person: Person, time: float) -> Array:
    return _joints(person, time)[3]


def picture(stage: Stage, time: float, random: np.random.Generator) -> Array:
    corners = [(x, 0, z) for x, z in starmap(on_screen, CORNERS)]
    outline = (np.array(CORNERS) * _SLIDE).astype(np.float32)
    warp = cv2.getPerspectiveTransform(outline, project(np.array(corners)).astype(np.float32))
    screen = cv2.warpPerspective(
        _content(stage.seed, time), warp, PINHOLE[4:], borderValue=(150, 152, 155)
    )
    exposures = [screen, screen.copy()]
    for canvas, moment in zip(exposures, (time - _EXPOSURE / 2, time + _EXPOSURE / 2), strict=True):
        for person in stage.people:
            _draw_hand(canvas, person, moment)
        for board in stage.boards:
            hidden = project(np.insert(board.hides, 1, PLANE, axis=1))
            cv2.fillConvexPoly(canvas, _fixed(hidden), board.colour, cv2.LINE_AA, _SUBPIXEL)
        for person in stage.people:
            _draw_body(canvas, person, moment)
    blurred = cv2.addWeighted(exposures[0], 0.5, exposures[1], 0.5, 0)
    row = random.integers(PINHOLE.height)
    return cv2.addWeighted(blurred, 1, _noise()[row : row + PINHOLE.height], 1, -128)


def _content(seed: int, time: float) -> Array:
    """A slide that scrolls and is replaced, under a ball that flies about."""
    random = np.random.default_rng(seed)
    number, shown = divmod(time + random.uniform(0, _SLIDE_SECONDS), _SLIDE_SECONDS)
    left = round(shown * _SCROLL)
    slide = _slide(seed, int(number))[:, left : left + _SLIDE[0]].copy()
    ball = (
        0.5 + 0.45 * np.sin(random.uniform(0.4, 1.2, 2) * time + random.uniform(0, 7, 2))
    ) * _SLIDE
    colour = random.uniform(0, 255, 3).tolist()
    cv2.circle(slide, _fixed(ball).tolist(), 9 << _SUBPIXEL, colour, -1, cv2.LINE_AA, _SUBPIXEL)
    return slide


@lru_cache(maxsize=2)
def _slide(seed: int, number: int) -> Array:
    """Clouds of any colour, skin tones among them, with tiles and lines of text."""
    random = np.random.default_rng([seed, number])
    size = (_SLIDE[0] + round(_SCROLL * _SLIDE_SECONDS) + 1, _SLIDE[1])
    clouds = random.integers(30, 226, (5, 9, 3), np.uint8)
    slide = cv2.resize(clouds, size, interpolation=cv2.INTER_CUBIC)
    for _ in range(14):
        corner, colour = random.integers(0, size), random.uniform(0, 255, 3).tolist()
        cv2.rectangle(
            slide, corner.tolist(), (corner + random.integers(8, 60, 2)).tolist(), colour, -1
        )
        text = "".join(random.choice(list("aeknorstw "), 12))
        cv2.putText(slide, text, random.integers(0, size).tolist(), 0, 0.4, colour, 1, cv2.LINE_AA)
    return slide


@lru_cache(maxsize=1)
def _noise() -> Array:
    shape = (2 * PINHOLE.height, PINHOLE.width, 3)
    return np.random.default_rng(0).normal(128, _NOISE, shape).round().astype(np.uint8)


def _joints(person: Person, time: float) -> Array:
    """The shoulder, the elbow, the wrist, the palm and the fingertips."""
    tips = person.fingertips(time)
    shoulder = np.array([person.x + 0.2, -0.5, 1.42])
    # People step after a hand that is out of reach.
    beyond = tips[0] - shoulder[0]
    shoulder[0] += beyond - min(max(beyond, -0.05), 0.5)
    bend = math.sqrt(max(0.6**2 - math.dist(shoulder, tips) ** 2, 0.0)) / 2
    elbow = (shoulder + tips) / 2 + (0.04 + 0.5 * bend, 0, -0.05 - 0.7 * bend)
    back = (elbow - tips) / math.dist(elbow, tips)
    return np.array([shoulder, elbow, tips + 0.15 * back, tips + 0.08 * back, tips])


def _draw_hand(canvas: Array, person: Person, time: float) -> None:
    shoulder, elbow, wrist, palm, tips = _joints(person, time)
    _limb(canvas, wrist, palm, 0.08, person.skin, 0.92)
    for spread in (-0.03, -0.01, 0.01, 0.03):
        _limb(
            canvas,
            np.add(palm, (spread, 0, 0)),
            np.add(tips, (spread, 0, 0)),
            0.02,
            person.skin,
            1 + 2 * spread,
        )
    cuff = elbow + 0.85 * (wrist - elbow)
    _limb(canvas, wrist, elbow, 0.06, person.skin, 0.85)
    if person.sleeve > 0.5:
        _limb(canvas, cuff, elbow, 0.08, person.shirt, 0.9)
    _limb(canvas, elbow, shoulder, 0.1, person.shirt, 0.95)


def _draw_body(canvas: Array, person: Person, time: float) -> None:
    neck = _joints(person, time)[0] - (0.2, 0, 0)
    _limb(canvas, neck - (0, 0, 0.6), neck - (0, 0, 1.3), 0.3, (60, 45, 40), 1)
    _limb(canvas, neck - (0, 0, 0.1), neck - (0, 0, 0.5), 0.38, person.shirt, 1)
    _limb(canvas, np.add(neck, (0, 0, 0.08)), np.add(neck, (0, 0, 0.16)), 0.13, person.skin, 0.8)
    _limb(canvas, np.add(neck, (0, 0, 0.19)), np.add(neck, (0, 0, 0.22)), 0.17, (25, 30, 40), 1)


def _limb(canvas: Array, a: Array, b: Array, width: float, colour: Colour, light: float) -> None:
    ends = _fixed(project(np.array([a, b]))).tolist()
    depth = _CAMERA_FROM_WALL[2, :3] @ a + _CAMERA_FROM_WALL[2, 3]
    weight = max(round(width * PINHOLE.fx / depth) - 1, 1)
    cv2.line(canvas, *ends, [light * part for part in colour], weight, cv2.LINE_AA, _SUBPIXEL)


def _fixed(pixels: Array) -> Array:
    return np.round(pixels * (1 << _SUBPIXEL)).astype(np.int32)
