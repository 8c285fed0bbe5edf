"""Following a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from tracking_nodes.api.objects import Objects
from tracking_nodes.api.sensors import BASE, CAMERA, LIDAR, Camera, Scanner
from tracking_nodes.api.stepper import Stepper, seconds_of
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.following.result import Followed, Velocity
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.readings import (
    Box3D,
    Boxes,
    Boxes3D,
    CameraInfo,
    Detection,
    Odometry,
    Point,
    Scan,
)


@dataclass(frozen=True)
class Following:
    stamp: float
    frame: str
    state: str
    reason: str
    """Why the robot does not follow."""
    id: str
    position: tuple[float, float] | None
    """The person's, while they are seen."""
    command: Velocity | None
    """Speed and turn rate, with `cmd_vel`. None if nobody is followed."""
    goal: Array | None
    """A new 4x4 goal, with `nav2_goals`."""


class Follower(Stepper):
    NODE = "follower"

    def __init__(
        self,
        scanner: Scanner | None = None,
        camera: Camera | CameraInfo | None = None,
        *,
        lidar_mount: ArrayLike | None = None,
        camera_mount: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        """Mounts are poses in `base_link`. There is no clock: stop the robot if calls stop."""
        super().__init__(**parameters)
        self._describe(camera, scanner, {CAMERA: camera_mount, LIDAR: lidar_mount})

    def update(
        self,
        objects: Objects | Boxes3D | Sequence[Box3D],
        *,
        scan: ArrayLike | Scan | None = None,
        click: ArrayLike | Point | None = None,
        gestures: Sequence[Detection] | Boxes | None = None,
        poses: Sequence[Detection] | Boxes | None = None,
        target: Odometry | None = None,
        stamp: float | None = None,
    ) -> Following:
        """`objects` are `Fusion`'s, or boxes in `base_link`. A `click` is in the LiDAR's frame."""
        if isinstance(objects, Objects):
            boxes = (
                Box3D(Pose(one.centre), one.size, one.score, one.label, one.id)
                for one in objects.objects
            )
            at = scan.stamp if isinstance(scan, Scan) else 0
            # Seconds in a float have lost the last digits of the scan's stamp.
            at = at if abs(at - nanoseconds(objects.stamp)) < 1000 else nanoseconds(objects.stamp)
            objects = Boxes3D(at, objects.frame, tuple(boxes))
        elif not isinstance(objects, Boxes3D):
            if not (isinstance(objects, Sequence) and all(isinstance(o, Box3D) for o in objects)):
                raise DataError(
                    "objects must be the result of Fusion, a Boxes3D or a list of Box3D"
                )
            objects, stamp = Boxes3D(self._stamp(None, stamp), BASE, tuple(objects)), None
        given = {"click": click, "gestures": gestures, "poses": poses, "target": target}
        step = self._step(stamp, objects=objects, scan=scan, **given)
        now: Followed = step.result
        position = None if now.person is None else (now.person.real, now.person.imag)
        goal = now.goal.spatial.matrix if now.goal else None
        return Following(
            seconds_of(step), now.frame, now.state, now.reason, now.id, position, now.command, goal
        )

    def follow_nearest(self) -> str:
        """Chooses the nearest person of the last `update` and says who, or raises `Error`."""
        return self._capability.follow_nearest()

    def stop(self) -> None:
        """Ends following. The next commands are zero."""
        self._capability.release()
