"""A sequence of the KITTI odometry benchmark."""

from pathlib import Path

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.sources.data_sets.data_set import LEFT, LINK, LINK_FROM_OPTICAL, is_rotation
from tracking_nodes.sources.data_sets.kitti import (
    VELODYNE,
    Kitti,
    KittiCalibration,
    camera_folders,
    roles,
)
from tracking_nodes.storage.tum_file import TextRow, in_order, read_rows

CAMERAS = "image_{}"


class KittiOdometry(Kitti):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "KITTI odometry")
        stamps = [row.expect(1, "a time").stamp() for row in read_rows(folder / "times.txt")]
        calibration = KittiCalibration(folder / "calib.txt")
        cameras = camera_folders(folder, CAMERAS)
        numbers = roles(cameras) if cameras else {}
        left_p = calibration.projection(f"P{numbers.get(LEFT, 0)}")
        # KITTI's sweeps are a download of their own. Its truth is camera 0's even then.
        places = {LEFT: Pose()}
        for role, number in numbers.items():
            pictures = self._numbered(cameras[number], stamps, digits=6)
            p = calibration.projection(f"P{number}")
            places[role] = self._add_rectified(role, pictures, p, left_p)
        link_from_zero = LINK_FROM_OPTICAL @ places[LEFT].inverse()
        mounts = [Edge(LINK, role.frame, link_from_zero @ at) for role, at in places.items()]
        if (folder / VELODYNE).is_dir():
            self._add_sweeps(folder / VELODYNE, stamps, digits=6)
            if zero_from_velodyne := calibration.pose("Tr"):
                mounts.append(Edge(LINK, VELODYNE, link_from_zero @ zero_from_velodyne))
            else:
                self.note("calib.txt has no Tr, so the LiDAR has no mount; use KITTI's newer file")
        self._add_mounts(mounts)

        sequence = folder.resolve()
        official = sequence.parent.parent / "poses" / f"{sequence.name}.txt"
        if path := next(filter(Path.is_file, (folder / "poses.txt", official)), None):
            poses = [_pose(row) @ places[LEFT] for row in read_rows(path)]
            if len(poses) != len(stamps):
                raise FileError(
                    f"{path} has {len(poses)} poses, but times.txt has {len(stamps)} times; "
                    "give each time one pose"
                )
            self._add_truth(in_order(stamps, poses), LEFT.frame)


def _pose(row: TextRow) -> Pose:
    matrix = row.expect(12, "a 3x4 matrix, row by row").numbers().reshape(3, 4)
    if not is_rotation(matrix[:, :3]):
        raise row.error("this is no pose; write a 3x4 matrix, row by row")
    return Pose.from_matrix(matrix)
