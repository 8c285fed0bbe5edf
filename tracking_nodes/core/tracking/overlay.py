"""Draws the tracker's result on its image."""

import cv2

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.tracking.tracker import State, Tracked

COLOURS = {
    State.TRACKING: (90, 200, 30),
    State.UNCERTAIN: (0, 180, 255),
    State.LOST: (60, 60, 230),
}
"""Blue, green, red."""


def draw_targets(image: Image, tracked: Tracked) -> Image:
    pixels = to_8bit(image.pixels)
    canvas = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels.copy()
    weight = max(round(canvas.shape[1] / 320), 1)
    for target in tracked.targets:
        x, y, w, h = (round(value) for value in target.box)
        colour = COLOURS[target.state]
        cv2.rectangle(canvas, (x, y), (x + w, y + h), colour, weight)
        caption = f"{target.label} {target.id} {target.state.value} {target.score:.2f}".strip()
        _caption(canvas, caption, x, y, colour)
    return Image(tracked.stamp, tracked.frame, canvas)


def _caption(canvas: Array, text: str, x: int, y: int, colour: tuple[int, int, int]) -> None:
    """Black on `colour`, above (x, y) and kept inside the picture."""
    font, size = cv2.FONT_HERSHEY_SIMPLEX, max(canvas.shape[1] / 1200, 0.35)
    weight = max(round(size * 1.5), 1)
    (width, height), descent = cv2.getTextSize(text, font, size, weight)
    x = max(min(x, canvas.shape[1] - width - 4), 0)
    y = max(y, height + descent + 2)
    cv2.rectangle(canvas, (x, y - height - descent - 2), (x + width + 4, y), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + 2, y - descent), font, size, (0, 0, 0), weight, cv2.LINE_AA)
