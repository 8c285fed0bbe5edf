import gzip

import numpy as np
import pytest

from tracking_nodes.benchmarks.attitude.metrics import truth_table
from tracking_nodes.benchmarks.attitude.trials import find_tables, read_trial
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory

TABLE = """\
t,gx,gy,gz,ax,ay,az,qw,qx,qy,qz,movement
0.0,1,2,3,4,5,6,1,0,0,0,0
0.1,1,2,3,4,5,6,nan,nan,nan,nan,1
0.2,1,2,3,4,5,6,0.6,0.8,0,0,1
0.3,1,2,3,4,5,6,1,0,0,0,1
"""


def test_a_table_reads_the_same_however_it_is_saved(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TABLE.encode()))
    (tmp_path / "B.CSV").write_bytes(TABLE.upper().replace("\n", " \r\n\r\n").encode("utf-8-sig"))
    first, second = map(read_trial, find_tables(tmp_path))
    assert repr(first) == repr(second)
    assert (first.scored.tolist(), first.truth[0].tolist()) == ([2, 3], [0.8, 0, 0, 0.6])


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("gx", "wx", "lacks gx"), ("0.6", "x", "'x'"), ("0.3", "0", "rising")]
)
def test_mistakes_are_named(tmp_path, old, new, cause):
    (path := tmp_path / "a.csv").write_text(TABLE.replace(old, new))
    with pytest.raises(FileError, match=cause):
        read_trial(path)


def test_tilt_and_heading_are_scored_apart(tmp_path):
    poses = [Pose.from_rpy((0, 0, 0), np.radians([3, 0, 40 + second])) for second in range(7)]
    rows = (",".join(map(str, (at, *pose.rotation))) for at, pose in enumerate(poses))
    (path := tmp_path / "attitude.csv").write_text("\n".join(["stamp,qx,qy,qz,qw", *rows]))
    truth = Trajectory(np.arange(7) * 10**9, np.tile(np.eye(4), (7, 1, 1)))
    assert list(truth_table(path, truth).values()) == ["3.00°", "3.00°", "4.00°"]
