"""Tells a sensor that has fallen silent from one that is on another clock."""

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stamps import SECOND, seconds_text

_APART = SECOND // 2


class Pace:
    """Silence is measured on the listener's own stamps, so it holds whatever the clocks say."""

    def __init__(self) -> None:
        self._stamps: dict[str, int] = {}
        self._since: dict[str, dict[str, int]] = {}
        """By input: the first stamp of each other one after its last reading."""
        self._agreed: set[str] = set()
        """Inputs that have been in step with the lead, and so are on its clock."""

    def add(self, name: str, stamp: int) -> None:
        self._stamps[name], self._since[name] = stamp, {}
        for others in self._since.values():
            others.setdefault(name, stamp)

    def hears(self, listener: str, name: str) -> bool:
        since = self._since.get(name, {}).get(listener)
        return since is not None and self._stamps[listener] - since < _APART

    def require_in_step(self, name: str, lead: str) -> None:
        if not self.hears(name, lead):
            return
        gap = self._stamps[lead] - self._since[lead][name]
        if abs(gap) <= _APART:
            self._agreed.add(name)
            return
        way = "behind" if gap > 0 else "ahead of"
        cure = f"check the drivers' use_sim_time, or add {seconds_text(gap, 3)} to {name}.offset"
        if name in self._agreed:
            cure = "they agreed before, so one is delayed; check the CPU load and the network"
        raise DataError(f"it is stamped {seconds_text(abs(gap), 2)} s {way} {lead}; {cure}")
