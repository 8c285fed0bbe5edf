"""A synced and rectified drive of KITTI's raw data."""

import calendar
import math
import time
from pathlib import Path

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Boxes, Boxes3D, Imu, Transforms
from tracking_nodes.sources.data_sets.data_set import COLOUR, LEFT, RIGHT
from tracking_nodes.sources.data_sets.kitti import (
    VELODYNE,
    Kitti,
    KittiCalibration,
    camera_folders,
    roles,
)
from tracking_nodes.sources.data_sets.kitti_labels import Label, read_labels
from tracking_nodes.sources.source import ready
from tracking_nodes.storage.tum_file import TextRow, in_order, read_rows

CAMERAS = "image_0{}/data"
BODY = "oxts"
LABEL_BOXES = "/labels/boxes"

_EARTH_RADIUS = 6_378_137.0
_FORCE, _RATE = slice(11, 14), slice(17, 20)
"""The columns of a fix that are along the vehicle's own axes."""
_VELOCITY, _ACCURACIES = [7, 6, 10], slice(23, 25)
"""Those of its velocity east, north and up, and of the accuracies of position and velocity."""


class KittiRaw(Kitti):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "KITTI raw")
        if folder.resolve().name.endswith("_extract"):
            raise FileError(f"{folder} is neither synced nor rectified; use the drive's _sync form")
        calibration = _calibration(folder, "cam_to_cam")
        unrectified = _calibration(folder, "velo_to_cam").transform("R", "T")
        zero_from_velodyne = calibration.transform("R_rect_00") @ unrectified
        velodyne_from_body = _calibration(folder, "imu_to_velo").transform("R", "T")
        zero_from_body = zero_from_velodyne @ velodyne_from_body
        cameras = camera_folders(folder, CAMERAS)
        numbers = roles(cameras)
        left_p = calibration.projection(f"P_rect_0{numbers[LEFT]}")
        mounts = []
        for role, number in numbers.items():
            # One trigger fires both cameras of a pair; their files differ by delays in transfer.
            stamps = _stamps(cameras[numbers[LEFT] if role is RIGHT else number].parent)
            pictures = self._numbered(cameras[number], stamps, digits=10)
            p = calibration.projection(f"P_rect_0{number}")
            zero_from_camera = self._add_rectified(role, pictures, p, left_p)
            mounts.append(Edge(BODY, role.frame, zero_from_body.inverse() @ zero_from_camera))
        # The cameras fire as the Velodyne points ahead, so their stamps can stand in for its own.
        shots = _stamps(cameras.get(2, cameras[numbers[LEFT]]).parent)
        velodyne = folder / "velodyne_points"
        sweeps = _stamps(velodyne) if (velodyne / "timestamps.txt").exists() else shots
        if (velodyne / "data").is_dir():
            self._add_sweeps(velodyne / "data", sweeps, digits=10)
            mounts.append(Edge(BODY, VELODYNE, velodyne_from_body.inverse()))
        if (folder / "labels.txt").exists():
            labels = read_labels(folder / "labels.txt", len(shots), zero_from_velodyne.inverse())
            camera = next((role for role, number in numbers.items() if number == 2), COLOUR)
            self._add_labels(labels, sweeps, shots, camera.frame)
        if (folder / "oxts").is_dir():
            fixes = self._fixes(folder / "oxts")
            self._add_motion(_path(fixes), min(shots + sweeps, default=0))
            self.truth_accuracy = _accuracy(fixes)
            self._add_imu([Imu(at, BODY, fix[_RATE], fix[_FORCE]) for at, fix in fixes.items()])
        self._add_mounts(mounts)

    def _add_labels(
        self, labels: dict[int, list[Label]], sweeps: list[int], shots: list[int], camera: str
    ) -> None:
        self.labels = [
            Boxes3D(stamp, VELODYNE, tuple(one.solid for one in labels[index]))
            for index, stamp in enumerate(sweeps)
        ]
        boxes = (
            Boxes(stamp, camera, tuple(one.detection for one in labels[index]))
            for index, stamp in enumerate(shots)
        )
        self._add(LABEL_BOXES, Boxes, [(one.stamp, ready(one)) for one in boxes])

    def _add_motion(self, path: Trajectory, start: int) -> None:
        """The first fix is sent by `start`, so that no sweep finds TF without odometry."""
        self._add_truth(path, BODY)
        edges = [
            Edge("odom", BODY, Pose.from_matrix(matrix), stamp, static=False)
            for stamp, matrix in zip(path.stamps.tolist(), path.poses, strict=True)
        ]
        if edges:
            times = [min(start, edges[0].stamp), *(edge.stamp for edge in edges[1:])]
            sent = (ready(Transforms(edge.stamp, "", (edge,))) for edge in edges)
            self._add("/tf", Transforms, list(zip(times, sent, strict=True)))
            self.true_edges = (BODY,)

    def _fixes(self, folder: Path) -> dict[int, Array]:
        fixes = {}
        for index, stamp in enumerate(_stamps(folder)):
            path = folder / "data" / f"{index:010}.txt"
            if path.exists() and (rows := read_rows(path)):
                fixes[stamp] = rows[0].expect(30, "the fields of dataformat.txt").numbers(0, 25)
            else:
                self.note(f"some fixes are missing from {path.parent}, so truth has gaps")
        return fixes


def _path(fixes: dict[int, Array]) -> Trajectory:
    """East, north and up from the first fix, in the Mercator projection of KITTI's devkit."""
    if not fixes:
        return in_order([], [])
    table = np.array(list(fixes.values()))
    latitude, longitude = np.radians(table[:, :2].T)
    radius = _EARTH_RADIUS * math.cos(latitude[0])
    north = radius * np.arcsinh(np.tan(latitude))
    places = np.column_stack([radius * longitude, north, table[:, 2]])
    return in_order(list(fixes), list(map(Pose.from_rpy, places - places[0], table[:, 3:6])))


def _accuracy(fixes: dict[int, Array]) -> tuple[float, float] | None:
    """As stated, and on top of that by how much its positions and velocities disagree."""
    path = _path(fixes)
    if len(path.stamps) < 2:
        return None
    table = np.array([fixes[stamp] for stamp in path.stamps.tolist()])
    seconds, velocities = np.diff(path.stamps)[:, None] / SECOND, table[:, _VELOCITY]
    slips = np.diff(path.poses[:, :3, 3], axis=0) - seconds * (velocities[1:] + velocities[:-1]) / 2
    variances = slips.cumsum(axis=0).var(axis=0).mean(), np.square(slips / seconds).mean()
    metres, speed = np.hypot(np.median(table[:, _ACCURACIES], axis=0), np.sqrt(variances))
    return float(metres), float(speed)


def _calibration(drive: Path, name: str) -> KittiCalibration:
    own = drive / f"calib_{name}.txt"
    path = own if own.exists() else drive.resolve().parent / own.name
    if not path.exists():
        raise FileError(f"{path} is missing; unpack the day's calibration beside the drive")
    return KittiCalibration(path)


def _stamps(sensor: Path) -> list[int]:
    return [_stamp(row) for row in read_rows(sensor / "timestamps.txt")]


def _stamp(row: TextRow) -> int:
    """The files name no time zone, so it is taken as UTC."""
    whole, _, fraction = " ".join(row.fields).partition(".")
    try:
        seconds = calendar.timegm(time.strptime(whole, "%Y-%m-%d %H:%M:%S"))
        return seconds * SECOND + int(fraction.ljust(9, "0")[:9])
    except ValueError:
        raise row.error("this is no time; write it as 2011-09-26 13:04:32.345808896") from None
