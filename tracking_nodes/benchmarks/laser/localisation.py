"""Trials of global localisation: no guess, another building's map, and a carried robot."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.laser.recording import MappedRecording, RecordedScan, carried
from tracking_nodes.benchmarks.laser.trials import Driver
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.global_search import GlobalSearch
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Grid

WAY, LONG_WAY, CARRY = 5.0, 10.0, 10.0
"""Metres that a robot drives without a guess, and after it is carried; and how far that is."""
_RIGHT, _WRONG = (0.3, np.radians(5)), (1.0, 0.5)
"""Metres and radians from the reference within which a pose is right, and beyond which wrong."""
_STRIDE = 0.1
"""Metres. The way is summed in such steps, so that the reference's jitter adds nothing."""
_BEFORE = 2 * SECOND
"""How long a robot drives before it is carried."""


class LocalisationTrial(NamedTuple):
    right: bool
    """Whether the last pose is."""
    wrong: bool
    """Whether a wrong pose was sent, once the last place had been given up."""
    located: bool
    """Whether any pose was sent."""
    ambiguous: bool
    """Whether the node said so at some time."""
    noticed: float
    """Seconds until no pose was sent, or a right one. Like `metres`, it is infinite for never."""
    metres: float
    """Until the first right pose."""


class LocalisationTrials:
    def __init__(self, recording: MappedRecording, values: Mapping[str, Any], seed: int) -> None:
        self._recording, self._values = recording, values
        self._random = np.random.default_rng(seed)
        self._places = np.array([one.map_from_base[:2] for one in recording.moments])
        self._way = _way(recording.moments)
        self._on_route = np.isin(np.arange(len(self._way)), recording.on_route())

    def _starts(self, metres: float, mapped: bool = True) -> list[int]:
        """In scans that did not make the map, on its route or off it, and with so far to go."""
        chosen = (self._on_route == mapped) & (self._way < self._way[-1] - metres)
        chosen[: len(self._recording.mapped)] = False
        return np.flatnonzero(chosen).tolist()

    def unguided(self, count: int, mapped: bool) -> Iterator[LocalisationTrial]:
        for start in self._some(self._starts(WAY, mapped), count):
            if trial := self._run(self._recording.grid, [], self._drive(start, WAY)):
                yield trial

    def elsewhere(self, count: int, grid: Grid) -> Iterator[LocalisationTrial]:
        """In another building's map, from anywhere but the last of the way."""
        starts = np.flatnonzero(self._way <= max(self._way[-1] - LONG_WAY, self._way[-1] / 2))
        for start in self._some(starts.tolist(), count):
            if trial := self._run(grid, [], self._drive(start, LONG_WAY)):
                yield trial

    def kidnapped(self, count: int) -> Iterator[LocalisationTrial]:
        """From the mapped route to a place on it that is 10 m away, to within a metre."""
        recording = self._recording
        for target in self._some(self._starts(LONG_WAY), count):
            gaps = np.linalg.norm(self._places - self._places[target], axis=1)
            sources = np.flatnonzero(self._on_route & (np.abs(gaps - CARRY) < 1))
            for source in self._some(sources.tolist(), 1):
                before = recording.stretch(source, _BEFORE)
                after = carried(before[-1], self._drive(target, LONG_WAY))
                if trial := self._run(recording.grid, before, after):
                    yield trial

    def search_seconds(self) -> float:
        """The most CPU time of ten searches, each with the map's preparation and 200 points."""
        longest = 0.0
        for _ in range(10):
            points, began = self._random.uniform(-13, 13, (250, 2)), time.process_time()
            GlobalSearch(self._recording.grid).search(points, 100)
            longest = max(longest, time.process_time() - began)
        return longest

    def _some(self, indices: Sequence[int], count: int) -> list[int]:
        return [indices[at] for at in self._random.permutation(len(indices))[:count]]

    def _drive(self, start: int, metres: float) -> list[RecordedScan]:
        end = int(np.searchsorted(self._way, self._way[start] + metres))
        return self._recording.moments[start : end + 1]

    def _run(
        self, grid: Grid, before: list[RecordedScan], moments: list[RecordedScan]
    ) -> LocalisationTrial | None:
        """The robot has a guess only for the moments `before`. None if it ends them unlocated."""
        guess = {"start_pose": tuple(before[0].map_from_base)} if before else {}
        driver, onset = Driver({**self._values, **guess}), moments[0].scan.stamp
        way = dict(zip((one.scan.stamp for one in moments), _way(moments).tolist(), strict=True))
        right = wrong = located = ambiguous = False
        noticed, metres = np.inf if before else 0.0, np.inf
        with closing(driver.pipeline):
            driver.slam.load(grid)
            for result, reference in self._recording.play(driver, before + moments):
                if (stamp := result.tracked.stamp) < onset:
                    if stamp == before[-1].scan.stamp and not result.fix:
                        return None
                    continue
                miss = reference.to(result.fix.map_from_base) if result.fix else None
                right = miss is not None and not miss.exceeds(*_RIGHT)
                if right or miss is None:
                    noticed = min(noticed, (stamp - onset) / SECOND)
                elif noticed < np.inf:
                    wrong |= miss.exceeds(*_WRONG)
                metres = min(metres, way[stamp]) if right else metres
                located, ambiguous = located or bool(result.fix), ambiguous or result.ambiguous
        return LocalisationTrial(right, wrong, located, ambiguous, noticed, metres)


def _way(moments: Sequence[RecordedScan]) -> Array:
    """Metres that have been driven at each moment."""
    last: Planar = moments[0].map_from_base
    steps = np.zeros(len(moments))
    for at, one in enumerate(moments):
        if (step := last.to(one.map_from_base).length) >= _STRIDE:
            last, steps[at] = one.map_from_base, step
    return steps.cumsum()
