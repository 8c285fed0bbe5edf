"""Draws the tracker's result on its image."""

import cv2

from tracking_nodes.core.drawing import AMBER, GREEN, RED, canvas_of, draw_caption
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.tracking.parameters import State
from tracking_nodes.core.tracking.result import Tracked

COLOURS = {State.TRACKING: GREEN, State.UNCERTAIN: AMBER, State.LOST: RED}


def draw_targets(image: Image, tracked: Tracked) -> Image:
    canvas = canvas_of(image.pixels)
    weight = max(round(canvas.shape[1] / 320), 1)
    for target in tracked.targets:
        x, y, w, h = (round(value) for value in target.box)
        colour = COLOURS[target.state]
        cv2.rectangle(canvas, (x, y), (x + w, y + h), colour, weight)
        caption = f"{target.label} {target.id} {target.state.value} {target.score:.2f}".strip()
        draw_caption(canvas, caption, x, y, colour)
    return Image(tracked.stamp, tracked.frame, canvas)
