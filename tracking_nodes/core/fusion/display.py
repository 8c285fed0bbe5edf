"""The overlay picture, and the markers for RViz."""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.drawing import canvas_of, draw_caption
from tracking_nodes.core.fusion.fused import Fused, TrackedObject
from tracking_nodes.core.fusion.registration import CameraRegistration
from tracking_nodes.core.stream.readings import Image, Marker, Markers

COLOURS = {
    "target": (60, 60, 255),
    "labelled": (90, 220, 30),
    "moving": (0, 190, 255),
    "other": (215, 215, 215),
}
"""Blue, green, red."""

_WHITE = (1, 1, 1)
"""Of labels in RViz, where a red one is lost among the points."""
_MOVING_SPEED = 0.5
"""m/s from which an object is drawn as moving. With less, velocity noise changes its colour."""
_EDGES = np.array(
    [pair for i in range(4) for pair in ((i, (i + 1) % 4), (i + 4, (i + 1) % 4 + 4), (i, i + 4))]
)
_NEAR, _FAR = 1.0, 50.0
"""Metres at the red and the blue end of the logarithmic depth palette."""
_PALETTE = cv2.applyColorMap(np.arange(240, 20, -1, dtype=np.uint8)[None], cv2.COLORMAP_TURBO)[0]
_EDGE_FRACTIONS = np.linspace(0, 1, 9)[:, None]
"""Where a box's edge is sampled, so that it can be drawn curved as the lens shows it."""


def kind_of(one: TrackedObject, fused: Fused) -> str:
    """A key of `COLOURS`."""
    if one.id == fused.target_id:
        return "target"
    if one.label:
        return "labelled"
    return "moving" if math.hypot(*one.velocity) > _MOVING_SPEED and one.score > 0.8 else "other"


def draw_overlay(fused: Fused, registration: CameraRegistration) -> Image:
    """Points from red at 1 m to blue at 50 m, and boxes of the target, labelled and moving."""
    image, seen = registration.image, registration.visible
    canvas = canvas_of(image.pixels)
    height, width = canvas.shape[:2]
    share = np.log(seen.depths.clip(_NEAR, _FAR) / _NEAR) / math.log(_FAR / _NEAR)
    colours = _PALETTE[(share * (len(_PALETTE) - 1)).astype(int)]
    side = int(np.clip(math.sqrt(height * width / (len(colours) + 1)) / 2.5, 1, 2 + width // 640))
    for down, right in np.ndindex(side, side):
        rows, columns = seen.rows + down - side // 2, seen.columns + right - side // 2
        canvas[rows.clip(0, height - 1), columns.clip(0, width - 1)] = colours
    for one in fused.objects:
        if (kind := kind_of(one, fused)) != "other":
            # In pieces, since a lens bends an edge, and may show only a part of it.
            ends = (one.corners() - fused.fixed_from_lidar.translation)[_EDGES]
            points = ends[:, :1] + _EDGE_FRACTIONS * (ends[:, 1:] - ends[:, :1])
            pixels = registration.view.pixels(points.reshape(-1, 3)).reshape(len(ends), -1, 2)
            _draw_box(canvas, pixels, _caption(one), COLOURS[kind])
    return Image(image.stamp, image.frame, canvas)


def markers_of(fused: Fused) -> Markers:
    markers = []
    for kind, (blue, green, red) in COLOURS.items():
        if not (chosen := [one for one in fused.objects if kind_of(one, fused) == kind]):
            continue
        colour = red / 255, green / 255, blue / 255
        edges = np.vstack([one.corners()[_EDGES.ravel()] for one in chosen])
        markers.append(Marker(kind, "lines", edges, colour, 0.01 if kind == "other" else 0.04))
        for one in chosen if kind != "other" else ():
            centre, number = np.array([one.centre]), int(one.id)
            ahead = np.vstack([centre, np.add(centre, (*one.velocity, 0))])
            markers.append(Marker("velocity", "lines", ahead, colour, 0.04, number))
            above = np.add(centre, (0, 0, one.size[2] / 2 + 0.6))
            markers.append(Marker("name", "text", above, _WHITE, 0.3, number, _caption(one)))
    return Markers(fused.stamp, fused.frame, tuple(markers), complete=True)


def _caption(one: TrackedObject) -> str:
    speed = math.hypot(*one.velocity)
    return f"{one.label} {one.id}{f': {speed:.1f} m/s' if speed > 0.3 else ''}".strip()


def _draw_box(canvas: Array, pixels: Array, caption: str, colour: tuple[int, int, int]) -> None:
    size = canvas.shape[1::-1]
    inside = ((pixels >= 0) & (pixels < size)).all(axis=2)
    if not inside.any():
        return
    lines = np.stack([pixels[:, :-1], pixels[:, 1:]], axis=2).reshape(-1, 2, 2)
    lines = lines[(np.abs(lines) < 1e5).all(axis=(1, 2))].astype(np.int32)
    cv2.polylines(canvas, lines, False, colour, max(size[0] // 600, 1), cv2.LINE_AA)
    left, top = pixels[inside].min(axis=0).astype(int).tolist()
    draw_caption(canvas, caption, left, top, colour)
