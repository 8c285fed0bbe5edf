"""CPU time per step, in constant memory however long a node runs."""

import math
from collections import Counter

_BIN = math.log(1.01)


class CpuTimes:
    def __init__(self) -> None:
        self.count = 0
        self._total = 0.0
        self._bins: Counter[int] = Counter()

    def add(self, seconds: float) -> None:
        self.count += 1
        self._total += seconds
        self._bins[round(math.log(max(seconds, 1e-7)) / _BIN)] += 1

    def spread(self, seconds: float) -> None:
        """Time that belongs to no one step. It counts in the mean."""
        self._total += seconds

    @property
    def mean_ms(self) -> float:
        return 1000 * self._total / max(self.count, 1)

    @property
    def p95_ms(self) -> float:
        """Good to 1%."""
        below = 0
        for index in sorted(self._bins):
            below += self._bins[index]
            if below >= 0.95 * self.count:
                return 1000 * math.exp(index * _BIN)
        return 0.0
