"""The diagnostics of `laser_slam`."""

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.laser_slam.localiser import Localiser
from tracking_nodes.core.laser_slam.mapper import Mapper
from tracking_nodes.core.laser_slam.result import LaserEstimate
from tracking_nodes.core.laser_slam.tracked import TrackedScan

_LASTING = 3
"""Degenerate scans in a row that are reported."""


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
        self, mapper: Mapper, last: LaserEstimate | None, has_wheels: bool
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


def _state(mapper: Mapper, last: LaserEstimate | None) -> Diagnostic:
    if not isinstance(mapper, Localiser):
        return Diagnostic(Level.OK, "state", "mapping" if last else "waiting for a scan")
    if not (last and last.fix):
        return Diagnostic(Level.WARN, "state", "not yet localised; give initialpose or start_pose")
    if mapper.lost:
        text = f"only {mapper.fit:.0%} of the scan fits the map"
        live, recorded = f"{text}; give initialpose again", f"{text}; check start_pose and map_file"
        return Diagnostic(Level.WARN, "state", live, recorded)
    return Diagnostic(Level.OK, "state", "localised")
