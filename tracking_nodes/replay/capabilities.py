"""The nodes that replay knows. Each is imported, with its libraries, only when asked for."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name

from tracking_nodes.replay.results import Results

_RESULTS = {
    "tracker": "tracker_results:TrackerResults",
    "visual_odometry": "odometry_results:OdometryResults",
    "loop_closure": "loop_results:LoopResults",
    "fusion": "fusion_results:FusionResults",
    "motion_detector": "motion_results:MotionResults",
    "gesture": "gesture_results:GestureResults",
    "touch": "touch_results:TouchResults",
    "detector": "detector_results:DetectorResults",
    "target_locator": "locator_results:LocatorResults",
    "laser_slam": "laser_results:LaserResults",
    "attitude": "attitude_results:AttitudeResults",
    "sky": "sky_results:SkyResults",
}


class _Capabilities(Mapping[str, type[Results]]):
    def __getitem__(self, name: str) -> type[Results]:
        return resolve_name(f"{__package__}.{_RESULTS[name]}")

    def __iter__(self) -> Iterator[str]:
        return iter(_RESULTS)

    def __len__(self) -> int:
        return len(_RESULTS)


CAPABILITIES: Mapping[str, type[Results]] = _Capabilities()
