import numpy as np
import pytest

from tracking_nodes.benchmarks.fusion.legs import read_people, score_legs
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.fusion.fused import Fused, TrackedObject
from tracking_nodes.core.geometry.pose import Pose


def scan(stamp, name, label, x):
    one = TrackedObject(name, label, (x, 0, 0), (1, 1, 1), 0, (0, 0), 1)
    return Fused(stamp, "odom", None, Pose((10, 0, 0)), (one,), np.zeros((0, 2)), None, "")


def test_labels_are_matched_in_the_scanners_frame(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("stamp,id,x,y\n" + "".join(f"0.00000000{k},2,1.0,0\n" for k in (1, 2, 3)))
    steps = [scan(1, "1", "", 11.1), scan(2, "2", "person", 11.2), scan(3, "3", "person", 12)]
    found = score_legs(steps, read_people(path))
    assert (found.labels, found.named, found.switches, found.people) == (3, 1, 1, 2)
    assert found.errors == pytest.approx([0.1, 0.2])


def test_another_table_is_refused(tmp_path):
    (tmp_path / "people.csv").write_text("stamp,x\nnoon,1\n")
    with pytest.raises(FileError, match="stamp,id,x,y"):
        read_people(tmp_path / "people.csv")
