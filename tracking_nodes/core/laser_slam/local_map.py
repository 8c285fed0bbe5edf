"""The last few keyframes, and the search for how a new sweep fits them."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam import wide_search
from tracking_nodes.core.laser_slam.grids import Grids, Matches
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.planar import Planar, wrapped
from tracking_nodes.core.laser_slam.sweeps import PlanarSweep

_MATCH_RADIUS = 0.3
"""Metres within which a point finds a surface. More forgives a worse guess, but mismatches."""
_MIN_POINTS = 40
"""Points from which a scan may overrule the wheels."""
_RETRY_SHARE, _RETRY_MARGIN = 0.75, 0.12
"""Below this share of the usual score other starts are tried, and one must win by this much."""
_SHIFTS = (0, 0), (0.4, 0), (-0.4, 0), (0, 0.4), (0, -0.4)
"""Metres from the guess, for retries: near enough that their match radii overlap."""
_STARTS = np.array([(*xy, yaw) for xy, yaw in itertools.product(_SHIFTS, np.arange(-3, 4) * 0.17)])
"""Each shift at seven headings, about 10 degrees apart. Every start costs a coarse match."""
_RETRY_SIGMAS = 0.5, 0.5
"""Metres and radians of the prior in a retry: as wide as the starts are spread."""
_WIDE_SEARCH_SHARE, _WIDE_SEARCH_WINDOW = 0.5, (2.0, 1.2)
"""Below this share, every pose within so many metres and radians is tried."""
_DESKEW_SCORE, _DESKEW_MARGIN = 0.88, 0.01
"""Below this score other turns within the sweep are tried, and one must win by this much."""
_DESKEW_STEPS, _MAX_DESKEW_STEPS = (0.025, 0.01), 5
"""Radians of turn per sweep, coarse then fine, and the most steps of each. A step is a match."""


class ScanPrior(NamedTuple):
    pose: Planar
    sigmas: tuple[float, float]
    velocity: Planar
    """During the sweep."""


class ScanMatch(NamedTuple):
    oriented_scan: OrientedScan
    matches: Matches

    @property
    def score(self) -> float:
        return float(self.matches.scores[0])


class ScanSubmap:
    def __init__(self) -> None:
        self._views: list[tuple[Planar, OrientedScan]] = []
        self._grids = Grids.of_surfaces([])
        self._usual_score = 0.0

    def show(self, views: Iterable[tuple[Planar, OrientedScan]]) -> None:
        self._views = list(views)
        self._grids = Grids.of_surfaces(self._views)

    def is_poor(self, fit: ScanMatch, share: float = _RETRY_SHARE) -> bool:
        return (
            fit.score < share * self._usual_score and len(fit.oriented_scan.surfaces) >= _MIN_POINTS
        )

    def match(self, sweep: PlanarSweep, guess: ScanPrior) -> ScanMatch:
        return self._match(sweep.oriented_scan(guess.velocity), guess.pose, guess.sigmas)

    def fit(self, sweep: PlanarSweep, guess: ScanPrior, before: Planar) -> ScanMatch:
        """`before` is the last pose, in case the guess is far off."""
        fit = self.match(sweep, guess)
        if self.is_poor(fit):
            # Some wheels count a step backward as one forward.
            step = before.to(guess.pose)
            backward = before @ Planar(-step.x, -step.y, step.yaw)
            starts = [*(np.array(guess.pose) + _STARTS), before, backward]
            fit = self._retry(fit, np.array(starts), guess.pose)
        if self.is_poor(fit, _WIDE_SEARCH_SHARE):
            points = fit.oriented_scan.surfaces[:, :2]
            if found := wide_search.search(self._views, points, before, *_WIDE_SEARCH_WINDOW):
                fit = self._retry(fit, np.array([found]), guess.pose)
        return fit

    def settle(self, sweep: PlanarSweep, guess: ScanPrior, fit: ScanMatch) -> ScanMatch:
        """Seeks the turn within the sweep that fits best, since wheels lag and robots jerk."""
        if sweep.seconds and len(fit.oriented_scan.surfaces) >= _MIN_POINTS:
            for bend in _DESKEW_STEPS:
                for side in (bend, -bend):
                    guess, fit, bent = self._bend(sweep, guess, fit, side)
                    if bent:
                        break
        self._usual_score += 0.2 * (fit.score - self._usual_score)
        return fit

    def _match(
        self, oriented_scan: OrientedScan, start: Planar, sigmas: tuple[float, float]
    ) -> ScanMatch:
        return ScanMatch(
            oriented_scan,
            self._grids.match(oriented_scan.surfaces, np.array([start]), sigmas, _MATCH_RADIUS),
        )

    def _retry(self, fit: ScanMatch, starts: Array, expected: Planar) -> ScanMatch:
        """The pull to `expected` stays, so that nothing slides along a corridor."""
        surfaces, pulled_to = fit.oriented_scan.surfaces, np.array([expected])
        starts[:, 2] = expected.yaw + wrapped(starts[:, 2] - expected.yaw)
        few = surfaces[:: len(surfaces) // _MIN_POINTS]
        rough = self._grids.match(few, starts, _RETRY_SIGMAS, _MATCH_RADIUS, pulled_to)
        best = rough.poses[None, rough.scores.argmax()]
        other = ScanMatch(
            fit.oriented_scan,
            self._grids.match(surfaces, best, _RETRY_SIGMAS, _MATCH_RADIUS, pulled_to),
        )
        return other if other.score > fit.score + _RETRY_MARGIN else fit

    def _bend(
        self, sweep: PlanarSweep, guess: ScanPrior, fit: ScanMatch, step: float
    ) -> tuple[ScanPrior, ScanMatch, bool]:
        """Adds `step` to the turn for as long as that helps, and says whether it did."""
        first = fit
        for _ in range(_MAX_DESKEW_STEPS if fit.score < _DESKEW_SCORE else 0):
            velocity = guess.velocity._replace(yaw=guess.velocity.yaw + step / sweep.seconds)
            start = fit.matches.pose() @ Planar(yaw=-step * sweep.middle / sweep.seconds)
            other = self.match(sweep, ScanPrior(start, guess.sigmas, velocity))
            if other.score < fit.score + _DESKEW_MARGIN:
                break
            guess, fit = guess._replace(velocity=velocity), other
        return guess, fit, fit is not first
