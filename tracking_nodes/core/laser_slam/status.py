"""The diagnostics of `laser_slam`."""

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.laser_slam.localiser import Localiser
from tracking_nodes.core.laser_slam.mapper import LaserMapper
from tracking_nodes.core.laser_slam.place_check import PlaceState
from tracking_nodes.core.laser_slam.ray_check import RayCounts
from tracking_nodes.core.laser_slam.relocaliser import GridRelocaliser
from tracking_nodes.core.laser_slam.result import LaserEstimate
from tracking_nodes.core.laser_slam.tracked import TrackedScan

_LASTING = 3
"""Degenerate scans in a row that are reported."""
_CAUSES = {
    PlaceState.UNCONFIRMED: "the scans do not confirm the initial pose: {}",
    PlaceState.WITHDRAWN: "the scans contradict the map, as if the robot had been carried: {}",
    PlaceState.REFUTED: "the scans fit elsewhere: the guess was wrong, or the robot was carried",
}


class LaserStatus:
    def __init__(self) -> None:
        self.warnings: dict[str, str] = {}
        """By subject. Empty text is none."""
        self.refusal = ""
        """Why the last `initialpose` was not used, if it was not."""
        self.degenerate_scans = 0
        self._degenerate_run = 0

    @property
    def degenerate(self) -> bool:
        return self._degenerate_run >= _LASTING

    def record(self, tracked: TrackedScan) -> None:
        self.degenerate_scans += tracked.degenerate
        self._degenerate_run = self._degenerate_run + 1 if tracked.degenerate else 0

    def diagnostics(
        self, mapper: LaserMapper, last: LaserEstimate | None, has_wheels: bool
    ) -> list[Diagnostic]:
        warnings = dict(self.warnings)
        if last and self.degenerate:
            cure = "going by the wheels" if has_wheels else "without odometry, lengths are off"
            blind = not len(last.tracked.oriented_scan.surfaces)
            seen = "show nothing" if blind else "do not fix the position"
            warnings["degenerate"] = f"degenerate: the scans {seen}; {cure}"
        found = [
            Diagnostic(Level.WARN, subject, text) for subject, text in warnings.items() if text
        ]
        if self.refusal:
            text = f"initialpose ignored: {self.refusal}"
            found.append(Diagnostic(Level.WARN, "initialpose", text, unused=True))
        return [_state(mapper, last), *found]


def _state(mapper: LaserMapper, last: LaserEstimate | None) -> Diagnostic:
    if not isinstance(mapper, Localiser):
        return Diagnostic(Level.OK, "state", "mapping" if last else "waiting for a scan")
    if mapper.located:
        return Diagnostic(Level.OK, "state", "localised")
    if problem := place_problem(mapper):
        text, again = f"not localised: {problem}", " again" if mapper.test else ""
        live = f"{text}; give initialpose{again}, or check that map_file is of this place"
        return Diagnostic(Level.ERROR, "state", live, f"{text}; check start_pose and map_file")
    if mapper.test and mapper.test.standing:
        text = f"not localised: the view has changed at once: {_shares(mapper.test.evidence)}"
    elif mapper.test:
        text = f"not yet localised: checking the initial pose: {_shares(mapper.test.evidence)}"
    elif mapper.relocaliser:
        text = f"not yet localised: {_search_state(mapper.relocaliser)}"
        return Diagnostic(Level.WARN, "state", f"{text}; drive on, or give initialpose", text)
    else:
        text = "not yet localised; give initialpose or start_pose"
    return Diagnostic(Level.WARN, "state", text)


def place_problem(localiser: Localiser) -> str:
    """Empty unless the check of a place or the global search has failed."""
    test, search, problems = localiser.test, localiser.relocaliser, []
    if test and (cause := _CAUSES.get(test.verdict)):
        problems.append(cause.format(_shares(test.evidence)))
    if search and (search.exhausted or (problems and search.ambiguous)):
        problems.append(_search_state(search))
    return "; ".join(problems)


def _search_state(search: GridRelocaliser) -> str:
    if search.ambiguous:
        return f"ambiguous: {len(search.places)} places in the map look alike"
    return "no place in the map fits the scans" if search.exhausted else "searching the map"


def _shares(counts: RayCounts) -> str:
    if not (total := counts.total):
        return "the scan shows nothing"
    parts = {
        "passes through its walls": counts.through,
        "ends in its free space": counts.stray + counts.clutter,
        "lies outside it": counts.unmapped,
    }
    others = (f"{count / total:.0%} {what}" for what, count in parts.items() if count)
    return ", ".join([f"{counts.hits / total:.0%} of the scan fits the map", *others])
