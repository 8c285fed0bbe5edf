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
        self._skipped: list[Reading] = []

    def hear(self, trigger: Reading, period: int, witnesses: Mapping[str, int]) -> None:
        """`period` is the trigger's usual one, or 0 if that is not known."""
        if period and self._silent:
            self._skipped += self._up_to(trigger.stamp)
        self._frame, self._period = trigger.frame, period
        self._leads = {name: max(stamp - trigger.stamp, 0) for name, stamp in witnesses.items()}
        self._last, self._now, self._waited = trigger.stamp, trigger.stamp, 0

    def take_skipped(self) -> list[Reading]:
        """Those that were not yet due when a reading ended the silence. They go before it."""
        skipped, self._skipped = self._skipped, []
        return skipped

    def due(self, witnesses: Mapping[str, int]) -> list[Reading]:
        """The stamps and frame that the missing readings would have had, each once."""
        times = (witnesses[name] - lead for name, lead in self._leads.items() if name in witnesses)
        now, period = max(times, default=self._now), self._period
        # A witness whose clock jumps has not seen that much silence.
        self._waited += min(max(now - self._now, 0), period)
        self._now = max(now, self._now)
        return self._up_to(now) if self._silent else []

    @property
    def _silent(self) -> bool:
        return self._waited > _PATIENCE * self._period

    def _up_to(self, now: int) -> list[Reading]:
        period = self._period
        first = max(self._last + period, now - _MOST_BEHIND)
        stamps = range(first, now - int(_MARGIN * period), period)
        self._last = max(stamps, default=self._last)
        return [Reading(stamp, self._frame) for stamp in stamps]
