"""The evidence over time that a track is a person, from either kind of LiDAR."""

WALKING, CROWDED, STANDING, NEITHER, UNLIKE = 3.0, 1.5, 1.0, -0.6, -3.0
"""Gained in a second: walking in the open or near things, standing, unclear, of another shape."""

_SURE, _MOST = 0.9, 3.0
"""The evidence that makes a person, and its cap, which bounds how long a wrong label lasts."""
_WALKED = 1.5
"""Seconds of walking after which a person stays one, however long they stand."""


class PersonEvidence:
    def __init__(self) -> None:
        self.is_person = False
        self._sum = self._walked = 0.0

    def add(self, gain: float, seconds: float) -> None:
        self._sum = min(max(self._sum + gain * seconds, 0.0), _MOST)
        self._walked += seconds * (gain == WALKING)
        if gain == UNLIKE and not self._sum:
            self._walked = 0.0
        kept = self.is_person and (self._sum > 0 or self._walked > _WALKED)
        self.is_person = kept or self._sum >= _SURE
