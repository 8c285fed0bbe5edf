"""The nodes that replay knows. Each is imported, with its libraries, only when asked for."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name

from tracking_nodes.replay.results.base import Results

_RESULTS = {
    "tracker": "results.tracker:TrackerResults",
    "visual_odometry": "results.visual_odometry:OdometryResults",
    "loop_closure": "results.loop_closure:LoopResults",
    "fusion": "results.fusion:FusionResults",
    "motion_detector": "results.motion_detector:MotionResults",
    "gesture": "results.gesture:GestureResults",
    "touch": "results.touch:TouchResults",
    "detector": "results.detector:DetectorResults",
    "target_locator": "results.target_locator:LocatorResults",
    "laser_slam": "results.laser_slam:LaserResults",
    "attitude": "results.attitude:AttitudeResults",
    "sky": "results.sky:SkyResults",
}


class _Capabilities(Mapping[str, type[Results]]):
    def __getitem__(self, name: str) -> type[Results]:
        return resolve_name(f"{__package__}.{_RESULTS[name]}")

    def __iter__(self) -> Iterator[str]:
        return iter(_RESULTS)

    def __len__(self) -> int:
        return len(_RESULTS)


CAPABILITIES: Mapping[str, type[Results]] = _Capabilities()
