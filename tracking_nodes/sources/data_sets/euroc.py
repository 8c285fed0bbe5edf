"""The `mav0` folder of the EuRoC layout. Its pairs are not rectified."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Imu
from tracking_nodes.sources.data_sets.data_set import (
    LEFT,
    RIGHT,
    DataSet,
    DataSetLens,
    Pictures,
    camera_matrix,
    is_rotation,
)
from tracking_nodes.storage.tum_file import in_order, read_rows, read_text
from tracking_nodes.storage.yaml_file import parse_yaml

BODY, IMU = "body", "imu"

_MODELS = {"radial-tangential": "plumb_bob", "radtan": "plumb_bob", "equidistant": "equidistant"}


class Euroc(DataSet):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "EuRoC")
        mounts = []
        for role, camera in ((LEFT, folder / "cam0"), (RIGHT, folder / "cam1")):
            if camera.is_dir():
                lens, body_from_camera = _sensor(camera / "sensor.yaml")
                self._add_camera(role, _pictures(camera), lens)
                mounts.append(Edge(BODY, role.frame, body_from_camera))
        if (path := folder / "imu0" / "data.csv").exists():
            self._add_imu(_samples(path))
            # The layout's body is the IMU, unless a file says otherwise.
            path = path.with_name("sensor.yaml")
            mounts.append(Edge(BODY, IMU, _mount(path, _yaml(path)) if path.exists() else Pose()))
        self._add_mounts(mounts)
        if (path := folder / "state_groundtruth_estimate0" / "data.csv").exists():
            self._add_truth(_truth(path), BODY)


def _pictures(camera: Path) -> Pictures:
    rows = (row.expect(2, "nanoseconds,file name") for row in read_rows(camera / "data.csv"))
    return [(row.stamp(unit=1), camera / "data" / row.fields[1]) for row in rows]


def _samples(path: Path) -> list[Imu]:
    rows = (row.expect(7, "nanoseconds,wx,wy,wz,ax,ay,az") for row in read_rows(path))
    return [Imu(row.stamp(unit=1), IMU, row.numbers(1, 4), row.numbers(4)) for row in rows]


def _truth(path: Path) -> Trajectory:
    rows = [row.expect(17, "nanoseconds,x,y,z,qw,qx,qy,qz and 9 more") for row in read_rows(path)]
    poses = [row.pose(row.numbers(1, 4), row.numbers(4, 8)[[1, 2, 3, 0]]) for row in rows]
    return in_order([row.stamp(unit=1) for row in rows], poses)


def _yaml(path: Path) -> Any:
    # Many copies begin with OpenCV's `%YAML:1.0`, which is not YAML.
    return parse_yaml(re.sub(r"(?m)^%YAML:.*", "", read_text(path)), str(path))


def _mount(path: Path, sensor: Any) -> Pose:
    matrix = _numbers(path, sensor, 16, "T_BS", "data").reshape(4, 4)
    if not is_rotation(matrix[:3, :3]):
        raise FileError(f"{path}: T_BS is no pose; write a 4x4 matrix, row by row")
    return Pose.from_matrix(matrix)


def _sensor(path: Path) -> tuple[DataSetLens, Pose]:
    sensor = _yaml(path)
    mount = _mount(path, sensor)
    model = _MODELS.get(str(sensor.get("distortion_model")))
    if not model or sensor.get("camera_model", "pinhole") != "pinhole":
        raise FileError(
            f"{path}: camera_model must be pinhole, distortion_model one of {', '.join(_MODELS)}"
        )
    k = camera_matrix(*_numbers(path, sensor, 4, "intrinsics"))
    d = _numbers(path, sensor, 4, "distortion_coefficients").tolist()
    width, height = map(int, _numbers(path, sensor, 2, "resolution"))
    lens = DataSetLens(
        k, model=model, d=[*d, 0.0] if model == "plumb_bob" else d, size=(width, height)
    )
    return lens, mount


def _numbers(path: Path, content: Any, count: int, *keys: str) -> Array:
    try:
        for key in keys:
            content = content[key]
        numbers = np.array(content, float)
        if numbers.shape == (count,) and np.isfinite(numbers).all():
            return numbers
    except (KeyError, TypeError, ValueError):
        pass
    raise FileError(f"{path}: {'.'.join(keys)} must be a list of {count} numbers")
