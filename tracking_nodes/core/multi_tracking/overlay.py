"""Draws tracks on their image, each id in a colour of its own."""

import colorsys

import cv2

from tracking_nodes.core.drawing import canvas_of, draw_caption
from tracking_nodes.core.stream.readings import Boxes, Image

_HUE_STEP = 0.618
"""Turns from one id to the next. The golden ratio keeps near ids far apart."""


def draw_tracks(image: Image, tracks: Boxes) -> Image:
    canvas = canvas_of(image.pixels)
    weight = max(round(canvas.shape[1] / 320), 1)
    for track in tracks.detections:
        x, y, w, h = (round(value) for value in track.box)
        red, green, blue = colorsys.hsv_to_rgb(int(track.id) * _HUE_STEP % 1, 0.7, 255)
        colour = round(blue), round(green), round(red)
        cv2.rectangle(canvas, (x, y), (x + w, y + h), colour, weight)
        draw_caption(canvas, f"{track.label} {track.id}".strip(), x, y, colour)
    return Image(image.stamp, image.frame, canvas)
