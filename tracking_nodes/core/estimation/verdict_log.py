"""The standing verdicts of a check, how long each fault has lasted, and those that have passed."""

from collections.abc import Iterable

from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.verdicts import Aspect, State, Verdict, passed, withholds

NOTABLE = 3 * SECOND // 2
"""A passing fault is reported once it has lasted this long."""

VerdictKey = tuple[str, Aspect]


class VerdictLog:
    def __init__(self, unobserved: Iterable[Verdict]) -> None:
        self._unobserved = {key_of(one): one for one in unobserved}
        self._verdicts = dict(self._unobserved)
        self._since: dict[VerdictKey, int] = {}
        """When each standing fault began."""
        self._past: dict[VerdictKey, Verdict] = {}

    @property
    def withholds(self) -> bool:
        return bool(self._since) and withholds(self._verdicts.values())

    def verdicts(self) -> list[Verdict]:
        ended = [one for key, one in self._past.items() if key not in self._since]
        return [*self._verdicts.values(), *ended]

    def verdict(self, sensor: str, aspect: Aspect) -> Verdict | None:
        return self._verdicts.get((sensor, aspect))

    def wrong(self, sensor: str, aspect: Aspect) -> Verdict | None:
        return self._verdicts[sensor, aspect] if (sensor, aspect) in self._since else None

    def record(self, verdict: Verdict, stamp: int) -> None:
        """Only evidence changes a verdict, so standing still or a straight way ends no fault."""
        old = self._verdicts.get(key := key_of(verdict))
        if verdict.state is State.UNOBSERVED and old and old.state is not State.UNOBSERVED:
            return
        self._verdicts[key] = verdict
        if verdict.state is State.WRONG:
            self._since.setdefault(key, stamp)
        elif old and key in self._since:
            lasted = stamp - self._since.pop(key)
            if old.withholds or lasted >= NOTABLE:
                self._past[key] = passed(old, lasted)

    def _end(self, key: VerdictKey, stamp: int) -> None:
        """A fault whose evidence no longer applies. Nothing is known of that aspect then."""
        self.record(Verdict(*key, State.GOOD, ""), stamp)
        del self._verdicts[key]
        self._verdicts = self._unobserved | self._verdicts


def key_of(verdict: Verdict) -> VerdictKey:
    return verdict.sensor, verdict.aspect
