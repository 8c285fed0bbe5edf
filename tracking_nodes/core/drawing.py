"""What the nodes' pictures share."""

import cv2

from tracking_nodes.core.arrays import Array, to_8bit

GREEN, AMBER, RED = (90, 200, 30), (0, 180, 255), (60, 60, 230)
"""For what is followed, uncertain and lost, as blue, green and red."""


def canvas_of(pixels: Array) -> Array:
    """A BGR copy at 8 bits."""
    pixels = to_8bit(pixels)
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels.copy()


def draw_caption(canvas: Array, text: str, x: int, y: int, colour: tuple[int, int, int]) -> None:
    """Black on `colour`, above (x, y) and kept inside the picture."""
    font, size = cv2.FONT_HERSHEY_SIMPLEX, max(min(canvas.shape[:2]) / 900, 0.35)
    weight = max(round(size * 1.5), 1)
    (width, height), descent = cv2.getTextSize(text, font, size, weight)
    x = max(min(x, canvas.shape[1] - width - 4), 0)
    y = max(y, height + descent + 2)
    cv2.rectangle(canvas, (x, y - height - descent - 2), (x + width + 4, y), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + 2, y - descent), font, size, (0, 0, 0), weight, cv2.LINE_AA)
