import numpy as np
import pytest

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.storage.tum_file import read_tum, write_tum


@pytest.mark.parametrize("count", [0, 3])
def test_a_trajectory_comes_back_to_the_nanosecond(tmp_path, count):
    stamps = np.array([0, 1403715273262142976, 1403715273262142977][:count], np.int64)
    poses = [Pose.from_rpy((1, -2, index), (3, 0.2, index)).matrix for index in range(count)]
    written = Trajectory(stamps, np.reshape(poses, (-1, 4, 4)))
    write_tum(tmp_path / "path.tum", written)
    read = read_tum(tmp_path / "path.tum")
    assert read.stamps.tolist() == stamps.tolist()
    assert read.poses == pytest.approx(written.poses, abs=1e-8)


def test_poses_are_sorted_and_repeats_left_out(tmp_path):
    (tmp_path / "path.tum").write_text("2 5 0 0 0 0 1 0\n1e0,4,0,0,0,0,0,1\n2\t6 0 0 0 0 0 1")
    stamps, poses = read_tum(tmp_path / "path.tum")
    assert stamps.tolist() == [1_000_000_000, 2_000_000_000]
    assert poses[:, 0].tolist() == [[1, 0, 0, 4], [-1, 0, 0, 5]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 0 0 0 0 0 1", "found 7 values"),
        ("1 nan 0 0 0 0 0 1", "'nan' is not a finite number"),
        ("now 0 0 0 0 0 0 1", "'now' is not a finite number"),
        ("1 0 0 0 0 0 0 0", "the quaternion's length is 0"),
        ("1403715273262142976 0 0 0 0 0 0 1", ".* check its unit"),
    ],
)
def test_mistakes_are_named(tmp_path, line, cause):
    (tmp_path / "path.tum").write_text(f"# poses\n{line}\n")
    with pytest.raises(FileError, match=f"path.tum, line 2: {cause}"):
        read_tum(tmp_path / "path.tum")
