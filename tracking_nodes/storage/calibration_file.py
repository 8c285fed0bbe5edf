"""The file that ROS's camera_calibration or OpenCV writes, in place of a CameraInfo topic."""

from difflib import get_close_matches
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from xml.etree import ElementTree

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, ExpectedError, FileError
from tracking_nodes.core.parameters import Spec, suggest
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import CameraInfo
from tracking_nodes.messages.camera_info import read_camera_info
from tracking_nodes.storage.yaml_file import read_yaml, write_yaml

_NUMBERS = Spec((), "", kind=tuple[float, ...])
_SIDE = Spec(0, "", limits=(1, 100_000), kind=int)
_PIXELS = Spec(0, "", limits=(0, 100_000), kind=int)
_TERMS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
_ROI = ("x_offset", "y_offset", "width", "height")
_NEEDED = ("image_width", "image_height", "camera_matrix", "distortion_coefficients")
_OPTIONAL = ("distortion_model", "rectification_matrix", "projection_matrix")


def feed_calibrations(pipeline: Pipeline[Any]) -> None:
    """Connects and feeds each input whose `<input>.file` is set."""
    for one in pipeline.capability.INPUTS:
        if one.has_file and (name := pipeline.values[f"{one.name}.file"]):
            pipeline.connect(one.name, name)
            pipeline.add(one.name, read_calibration(Path(name.removeprefix("file://"))))


def read_calibration(path: Path) -> CameraInfo:
    """The file holds neither stamp nor frame, so those are 0 and empty."""
    content = _read_xml(path) if path.suffix.lower() == ".xml" else read_yaml(path)
    try:
        return read_camera_info(_message(content if isinstance(content, dict) else {}))
    except ExpectedError as error:
        raise FileError(f"{path}: {error}") from None


def write_calibration(path: Path, info: CameraInfo) -> None:
    write_yaml(path, calibration_content(info))


def calibration_content(info: CameraInfo) -> dict[str, object]:
    content: dict[str, object] = {"image_width": info.width, "image_height": info.height}
    content["distortion_model"] = info.model
    matrices = {"camera_matrix": info.k, "distortion_coefficients": info.d[None]}
    for key, m in (
        matrices | {"rectification_matrix": info.r, "projection_matrix": info.p}
    ).items():
        content[key] = {"rows": len(m), "cols": m.shape[1], "data": m.ravel().tolist()}
    return content


def _read_xml(path: Path) -> dict[str, Any]:
    """OpenCV's other form. A matrix has its numbers in `data`, between spaces."""
    try:
        entries = ElementTree.parse(path.expanduser()).getroot()
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None
    except ElementTree.ParseError as error:
        raise FileError(f"{path}: not valid XML: {error}") from None
    return {one.tag: ",".join(one.findtext("data", one.text or "").split()) for one in entries}


def _message(content: dict[str, Any]) -> SimpleNamespace:
    # The older of OpenCV's samples write Camera_Matrix.
    content = {
        str(key).lower() if str(key).lower() in _NEEDED else key: content[key] for key in content
    }
    if missing := [key for key in _NEEDED if key not in content]:
        raise DataError(f"{missing[0]} is missing; give the file of camera_calibration or OpenCV")
    absent = [key for key in _OPTIONAL if key not in content]
    for key in content.keys() - {*_NEEDED, *_OPTIONAL}:
        # Other keys are allowed, but a misspelt one would silently give way to the default.
        if close := get_close_matches(str(key).lower(), absent, n=1, cutoff=0.8):
            raise DataError(f"unknown key {key}; did you mean {close[0]}?")
    k = _matrix(content, "camera_matrix", 9).reshape(3, 3)
    if min(k[0, 0], k[1, 1]) <= 0 or k[2].tolist() != [0, 0, 1]:
        raise DataError("camera_matrix is not [fx, 0, cx, 0, fy, cy, 0, 0, 1]; calibrate again")
    # Some releases of camera_calibration wrote camera_model, and the oldest wrote neither.
    model = str(content.get("distortion_model") or content.get("camera_model") or _implied(content))
    if (model := model.strip()) not in _TERMS:
        raise DataError(f"distortion_model {model} is unknown; {suggest(model, _TERMS)}")
    ideal = {"rectification_matrix": np.eye(3), "projection_matrix": k @ np.eye(3, 4)}
    r, p = (_matrix(content, key, m.size) if key in content else m for key, m in ideal.items())
    roi = content.get("roi") or {}
    if not isinstance(roi, dict):
        raise DataError(f"roi must hold {', '.join(_ROI)}")
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0), frame_id=""),
        width=_SIDE.check("image_width", content["image_width"]),
        height=_SIDE.check("image_height", content["image_height"]),
        distortion_model=model,
        k=k,
        d=_matrix(content, "distortion_coefficients", *_TERMS[model]),
        r=r,
        p=p,
        roi=SimpleNamespace(**{key: _PIXELS.check(f"roi.{key}", roi.get(key, 0)) for key in _ROI}),
        **{key: _PIXELS.check(key, content.get(key, 0)) for key in ("binning_x", "binning_y")},
    )


def _implied(content: dict[str, Any]) -> str:
    """OpenCV names no model."""
    if str(content.get("fisheye_model")) == "1":
        return "equidistant"
    terms = _matrix(
        content, "distortion_coefficients", *_TERMS["plumb_bob"], *_TERMS["rational_polynomial"]
    )
    return "plumb_bob" if len(terms) in _TERMS["plumb_bob"] else "rational_polynomial"


def _matrix(content: dict[str, Any], key: str, *sizes: int) -> Array:
    entry = content[key]
    numbers = _NUMBERS.check(f"{key}.data", entry.get("data") if isinstance(entry, dict) else entry)
    if len(numbers) not in sizes:
        wanted = " or ".join(map(str, sizes))
        raise DataError(f"{key}.data needs {wanted} numbers, not {len(numbers)}")
    return np.array(numbers)
