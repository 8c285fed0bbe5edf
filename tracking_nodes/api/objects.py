"""Objects and targets in 3D."""

from dataclasses import dataclass
from typing import Any, cast

from numpy.typing import ArrayLike

from tracking_nodes.api.arrays import reading_of
from tracking_nodes.api.images import BoxList, Pixels
from tracking_nodes.api.sensors import CAMERA, LIDAR, Camera, Scanner
from tracking_nodes.api.slam import Estimate, OdometryUpdate
from tracking_nodes.api.stepper import Stepper, seconds_of
from tracking_nodes.core.fusion.fused import Fused, TrackedObject
from tracking_nodes.core.stream.readings import (
    Boxes,
    CameraInfo,
    Cloud,
    Image,
    Odometry,
    Point,
    Scan,
)


@dataclass(frozen=True)
class Objects:
    stamp: float
    frame: str
    """Odometry's, or the robot's while there is none."""
    objects: tuple[TrackedObject, ...]
    target: TrackedObject | None
    withheld: str = ""
    """The fault of the rig for which there are no objects, if any."""


class Fusion(Stepper):
    NODE = "fusion"

    def __init__(
        self,
        camera: Camera | CameraInfo | None = None,
        scanner: Scanner | None = None,
        *,
        camera_mount: ArrayLike | None = None,
        lidar_mount: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        """Mounts are poses in `base_link`. A camera needs both."""
        super().__init__(**parameters)
        self._describe(camera, scanner, {CAMERA: camera_mount, LIDAR: lidar_mount})

    def update(
        self,
        points: ArrayLike | Cloud | None = None,
        *,
        scan: ArrayLike | Scan | None = None,
        image: Pixels | None = None,
        detections: BoxList | None = None,
        target: BoxList | None = None,
        click: ArrayLike | Point | None = None,
        stamp: float | None = None,
    ) -> Objects:
        """`points` are (n, 3), and like a `click` in the LiDAR's frame."""
        step = self._step(
            stamp,
            points=points,
            scan=scan,
            image=image,
            detections=detections,
            target=target,
            click=click,
        )
        fused: Fused = step.result.published()[-1] if step.result.output else step.result
        chosen = next((one for one in fused.objects if one.id == fused.target_id), None)
        return Objects(seconds_of(step), fused.frame, fused.objects, chosen, fused.withheld)


class TargetLocator(Stepper):
    NODE = "target_locator"

    def __init__(
        self,
        camera: Camera | CameraInfo | None = None,
        *,
        mount: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(**parameters)
        self._describe(camera, mounts={CAMERA: mount})

    def update(
        self,
        detections: BoxList,
        image: Pixels,
        *,
        odometry: OdometryUpdate | Odometry | None = None,
        stamp: float | None = None,
    ) -> Estimate:
        """The target's pose. Without one, `state` gives the reason."""
        if isinstance(image, Image) and not isinstance(detections, Boxes) and stamp is None:
            detections = cast(Boxes, reading_of(detections, Boxes, image.stamp, image.frame, None))
        pose = odometry.odometry if isinstance(odometry, OdometryUpdate) else odometry
        step = self._step(stamp, detections=detections, image=image, odometry=pose)
        if not (found := step.result.estimate):
            return Estimate(seconds_of(step), step.result.withheld)
        return Estimate(
            seconds_of(step), "located", found.pose.matrix, found.covariance, found.frame
        )
