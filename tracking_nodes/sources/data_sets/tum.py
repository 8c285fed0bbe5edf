"""The TUM RGB-D layout, with an optional `intrinsics.txt`."""

from pathlib import Path

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.sources.data_sets.data_set import (
    LEFT,
    LINK,
    LINK_FROM_OPTICAL,
    DataSet,
    DataSetLens,
    Pictures,
    camera_matrix,
)
from tracking_nodes.storage.tum_file import read_rows, read_tum

DEPTH_UNITS = 5000.0
_INTRINSICS = "fx fy cx cy depth_units_per_metre"


class Tum(DataSet):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "TUM RGB-D")
        lens, units = None, DEPTH_UNITS
        if (path := folder / "intrinsics.txt").exists():
            lens, units = _intrinsics(path)
        else:
            self.note(f"there is no camera_info; for one, write {_INTRINSICS} in {path}")
        self._add_camera(LEFT, listed_pictures(folder / "rgb.txt"), lens)
        if (path := folder / "depth.txt").exists():
            self._add_depth(listed_pictures(path), units)
        self._add_mounts([Edge(LINK, LEFT.frame, LINK_FROM_OPTICAL)])
        if (path := folder / "groundtruth.txt").exists():
            self._add_truth(read_tum(path), LEFT.frame)


def listed_pictures(path: Path) -> Pictures:
    rows = (row.expect(2, "a stamp and a file name") for row in read_rows(path))
    return [(row.stamp(), path.parent / row.fields[1].replace("\\", "/")) for row in rows]


def _intrinsics(path: Path) -> tuple[DataSetLens, float]:
    rows = read_rows(path)
    if not rows:
        raise FileError(f"{path} holds no numbers; write {_INTRINSICS}")
    fx, fy, cx, cy, units = rows[0].expect(5, _INTRINSICS).numbers()
    if min(fx, fy, units) <= 0:
        raise rows[0].error("fx, fy and the depth units must be above 0")
    if len(rows) > 1:
        raise rows[1].error("a second calibration; keep only one")
    return DataSetLens(camera_matrix(fx, fy, cx, cy)), units
