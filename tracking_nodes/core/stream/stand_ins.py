"""Keeps a capability stepping while its trigger is silent and its other sensors go on."""

from collections.abc import Mapping

from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Reading

_PATIENCE = 2.5
"""Periods of silence before the first stand-in. One lost reading is no silence."""
_MARGIN = 0.5
"""Periods by which each stand-in lets the reading that it replaces be late."""
_MOST_BEHIND = SECOND
"""Stand-ins that would be older are left out, as after a pause of every sensor."""


class StandIns:
    """It reads no clock. The newest stamps of the other sensors, its witnesses, tell the time."""

    def __init__(self) -> None:
        self._frame, self._period = "", 0
        self._leads: dict[str, int] = {}
        """How far each witness was ahead of the last reading, when that came."""
        self._last = self._now = self._waited = 0

    def hear(self, trigger: Reading, period: int, witnesses: Mapping[str, int]) -> None:
        """`period` is the trigger's usual one, or 0 if that is not known."""
        self._frame, self._period = trigger.frame, period
        self._leads = {name: max(stamp - trigger.stamp, 0) for name, stamp in witnesses.items()}
        self._last, self._now, self._waited = trigger.stamp, trigger.stamp, 0

    def due(self, witnesses: Mapping[str, int]) -> list[Reading]:
        """The stamps and frame that the missing readings would have had, each once."""
        times = (witnesses[name] - lead for name, lead in self._leads.items() if name in witnesses)
        now, period = max(times, default=self._now), self._period
        # A witness whose clock jumps has not seen that much silence.
        self._waited += min(max(now - self._now, 0), period)
        self._now = max(now, self._now)
        if self._waited <= _PATIENCE * period:
            return []
        first = max(self._last + period, now - _MOST_BEHIND)
        stamps = range(first, now - int(_MARGIN * period), period)
        self._last = max(stamps, default=self._last)
        return [Reading(stamp, self._frame) for stamp in stamps]
