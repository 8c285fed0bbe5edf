"""Sorts out LiDAR depth that cannot belong to recent images, and says why none is of use."""

from collections.abc import Sequence

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Depth, Image
from tracking_nodes.core.visual_odometry.lidar_scale import OLDEST

_PATIENCE = 2 * SECOND
"""A few useless sweeps are usual, as before a bare wall."""


class LidarWatch:
    def __init__(self) -> None:
        self._now = 0
        self._heard: int | None = None
        self._failing_since: int | None = None
        self._cause = ""

    def admit(self, depths: Sequence[Depth], image: Image) -> list[Depth]:
        self._now = image.stamp
        if depths:
            self._heard = image.stamp
        faults = [_fault(depth, image) for depth in depths]
        if faults and all(faults):
            self.record(faults[-1])
        return [depth for depth, fault in zip(depths, faults, strict=True) if not fault]

    def record(self, cause: str | None) -> None:
        """Takes what `LidarScale.add` returns."""
        if cause is None:
            return
        self._cause = cause
        if not cause:
            self._failing_since = None
        elif self._failing_since is None:
            self._failing_since = self._now

    def diagnostics(self, scaled: bool) -> list[Diagnostic]:
        """None before the first message: fusion also runs on robots that have no LiDAR."""
        effect = "the scale may drift" if scaled else "the scale is unknown"
        since = self._failing_since
        if self._heard is not None and self._now - self._heard > _PATIENCE:
            return [Diagnostic(Level.WARN, "lidar_depth", f"lidar_depth has stopped, so {effect}")]
        if since is not None and (not scaled or self._now - since > _PATIENCE):
            text = f"lidar_depth is not used, so {effect}: {self._cause}"
            return [Diagnostic(Level.WARN, "lidar_depth", text, unused=True)]
        return []


def _fault(depth: Depth, image: Image) -> str:
    if depth.frame != image.frame or depth.metres.shape != image.pixels.shape[:2]:
        theirs, ours = (f"{one.shape[1]}x{one.shape[0]}" for one in (depth.metres, image.pixels))
        return (
            f"it is {theirs} in {depth.frame!r}, and the image {ours} in {image.frame!r}; "
            "give fusion the same image"
        )
    if not 0 <= image.stamp - depth.stamp <= OLDEST:
        return (
            f"it is not stamped within the last {OLDEST / SECOND:g} s of images; "
            "check fusion's delay, and lidar_depth.offset"
        )
    return ""
