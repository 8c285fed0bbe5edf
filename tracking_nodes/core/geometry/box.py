"""Upright rectangles in an image."""

from typing import NamedTuple

SMALLEST_SIDE = 4.0
"""Pixels. A smaller box cannot be tracked."""


class Box(NamedTuple):
    """Top-left corner and size, in pixels. The image's own top-left corner is (0, 0)."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, x: float, y: float, w: float, h: float) -> "Box":
        return cls(x - w / 2, y - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def clipped(self, width: float, height: float) -> "Box":
        """The part inside an image of that size; of no area if there is none."""
        if min(self.x, self.y) >= 0 and self.x + self.w <= width and self.y + self.h <= height:
            return self
        left, top = max(self.x, 0.0), max(self.y, 0.0)
        right, bottom = min(self.x + self.w, width), min(self.y + self.h, height)
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def __str__(self) -> str:
        return f"[{self.x:g}, {self.y:g}, {self.w:g}, {self.h:g}]"
