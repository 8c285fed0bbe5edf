"""Tells from the strength of gravity whether an accelerometer reports m/s² or, as Livox does, g."""

import math

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level

GRAVITY = 9.80665
"""Standard gravity, in m/s²."""

_UNITS = {"m/s²": 1.0, "g": GRAVITY}
_G_RANGE = 0.6, 2.5
"""In g. A unit is accepted if it puts the mean magnitude of the readings in this range."""
_MAX_ACCELERATION = 50 * GRAVITY
"""m/s². A larger reading is a shock or a glitch, and would corrupt the mean and the tilt."""
_MEMORY = 10.0
"""Seconds. Long enough that a fall changes nothing."""


class Accelerometer:
    def __init__(self) -> None:
        self.unit = ""
        """Empty while the readings show no gravity."""
        self.changed = False
        """Whether the last reading changed the unit."""
        self._strength = 0.0
        self._count = 0
        self._silence = 0.0

    @property
    def scale(self) -> float:
        return _UNITS.get(self.unit, 1.0)

    def read(self, acceleration: Array, seconds: float) -> Array | None:
        """In m/s². None if it says nothing about gravity."""
        strength, before = math.hypot(*acceleration), self.unit
        usable = 0 < strength * self.scale < _MAX_ACCELERATION
        if usable:
            self._count += 1
            share = max(1 / self._count, min(seconds / _MEMORY, 0.05))
            self._strength += (strength - self._strength) * share
            in_g = {unit: self._strength * scale / GRAVITY for unit, scale in _UNITS.items()}
            self.unit = next(
                (unit for unit, g in in_g.items() if _G_RANGE[0] < g < _G_RANGE[1]), ""
            )
        self.changed = self.unit != before
        self._silence = 0.0 if usable and self.unit else self._silence + seconds
        return acceleration * self.scale if usable and self.unit else None

    def diagnostics(self) -> list[Diagnostic]:
        if self._silence > 1 or not self.unit:
            text = (
                "the accelerometer shows no gravity, so the tilt goes uncorrected; "
                "publish its raw readings, in m/s²"
            )
            return [Diagnostic(Level.WARN, "accelerometer", text)]
        if self.unit == "g":
            return [Diagnostic(Level.OK, "accelerometer", "the accelerometer reports in g")]
        return []
