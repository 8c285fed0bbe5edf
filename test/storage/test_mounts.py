import numpy as np
import pytest
from support.data import ROOT

from tracking_nodes.core.errors import FileError
from tracking_nodes.sources.simulator.robot import MOUNTS
from tracking_nodes.storage.mounts import read_mounts

CLEAN = """\
version: 1
mounts:
  - parent: base
    child: laser
    xyz: [2.0, 0.001, 0.0]
    rpy: [0.0, 0.0, 1.5707963]
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mounts.yaml").write_bytes(text.encode(encoding))
    return read_mounts(tmp_path / "mounts.yaml")


@pytest.mark.parametrize(
    ("old", "new", "encoding"),
    [
        ("\n", "\r\n", "utf-8-sig"),
        ("\n", "\r\n", "utf-16"),
        ("2.0, 0.001", "2, 1e-3", "utf-8"),
        ("[2.0, 0.001, 0.0]", "2 0.001 0", "utf-8"),
        ("base", "/base", "utf-8"),
        ("rpy: [0.0, 0.0, 1.5707963]", "rpy_degrees: [0, 0, 90]", "utf-8"),
        ("rpy: [0.0, 0.0, 1.5707963]", "quaternion: [0, 0, 0.707, 0.707]", "utf-8"),
    ],
)
def test_files_as_people_save_them(tmp_path, old, new, encoding):
    (edge,) = read(tmp_path, CLEAN.replace(old, new), encoding)
    assert (edge.parent, edge.child) == ("base", "laser")
    assert edge.parent_from_child.apply(np.array([1, 0, 0])) == pytest.approx(
        (2, 1.001, 0), abs=1e-6
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version: 1", "version: 2", "version 2"),
        ("1.5707963", "90", "use rpy_degrees"),
        ("2.0,", "2,5,", "xyz needs 3 numbers"),
        ("xyz", "xzy", "unknown key xzy; did you mean xyz"),
        ("    child: laser\n", "", "child must be a frame's name"),
        ("    xyz", "\txyz", "line 5: not valid YAML"),
        ("    rpy", "rpy", "rpy stands outside the mounts"),
        ("    rpy", "    xyz: [0, 0, 0]\n    rpy", "duplicate key"),
        ("    rpy", "    quaternion: [0, 0, 0, 1]\n    rpy", "give one rotation"),
        ("rpy: [0.0,", "quaternion: [0, 0,", "quaternion of length 1.57"),
        ("mounts:\n", "mounts:\n  - {parent: mast, child: laser}\n", "already mounted on mast"),
        ("mounts:\n", "mounts:\n  - {parent: laser, child: base}\n", "closes a loop"),
        (CLEAN, "", "not a mounts file"),
    ],
)
def test_mistakes_are_named(tmp_path, old, new, cause):
    with pytest.raises(FileError, match=cause):
        read(tmp_path, CLEAN.replace(old, new))


def test_the_example_is_the_simulated_robot():
    for ours, true in zip(read_mounts(ROOT / "config/mounts.yaml"), MOUNTS, strict=True):
        assert str(ours) == str(true)
        assert max(ours.parent_from_child.distance(true.parent_from_child)) < 1e-9
