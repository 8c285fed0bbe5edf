import re

import cv2
import numpy as np
import pytest

from tracking_nodes.core.errors import FileError
from tracking_nodes.storage.calibration_file import read_calibration

TEXT = """\
image_width: 640
image_height: 480
camera_name: narrow_stereo/right
camera_matrix:
  rows: 3
  cols: 3
  data: [517.3,   0.  , 318.6,
           0.  , 516.5, 255.3,
           0.  ,   0.  ,   1.  ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.2624, -0.9531, -5e-03, 0.0026, 0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1, 0, 0, 0, 1, 0, 0, 0, 1]
projection_matrix:
  rows: 3
  cols: 4
  data: [500, 0, 320, -50, 0, 500, 240, 0, 0, 0, 1, 0]
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "right.yaml").write_bytes(text.encode(encoding))
    return read_calibration(tmp_path / "right.yaml")


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_reads_what_camera_calibration_writes(tmp_path, ending, encoding):
    info = read(tmp_path, TEXT.replace("\n", ending), encoding)
    assert (info.width, info.height, info.model) == (640, 480, "plumb_bob")
    assert info.k.tolist() == [[517.3, 0, 318.6], [0, 516.5, 255.3], [0, 0, 1]]
    assert info.d.tolist() == [0.2624, -0.9531, -0.005, 0.0026, 0]
    assert (info.p[0, 3], info.p.dtype, info.r.shape) == (-50, float, (3, 3))


def test_binning_applies_and_rectification_may_be_left_out(tmp_path):
    info = read(tmp_path, TEXT.partition("rectification")[0] + "binning_x: 2\nbinning_y: 2\n")
    assert (info.width, info.k[0, 0]) == (320, 517.3 / 2)
    np.testing.assert_equal(info.p, info.k @ np.eye(3, 4))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (TEXT, "", "image_width is missing"),
        ("640", "wide", "image_width must be a whole number"),
        ("517.3", "517,3", "camera_matrix.data needs 9 numbers, not 10"),
        ("517.3", "0", "camera_matrix is not"),
        ("0.2624", ".nan", "distortion_coefficients.data must be finite"),
        ("plumb_bob", "equidistant", "distortion_coefficients.data needs 4 numbers"),
        ("plumb_bob", "plumb-bob", "distortion_model plumb-bob is unknown; did you mean plumb_bob"),
        ("data: [500", "dat: [500", "projection_matrix.data must be a list"),
        ("projection_matrix", "Projection_Matrix", "unknown key Projection_Matrix; did you mean"),
    ],
)
def test_an_error_names_the_file_and_the_key(tmp_path, old, new, cause):
    with pytest.raises(FileError, match=f"right.yaml: {cause}"):
        read(tmp_path, TEXT.replace(old, new))


@pytest.mark.parametrize("name", ["camera.yml", "camera.xml"])
@pytest.mark.parametrize(
    ("terms", "fisheye", "model"),
    [(5, 0, "plumb_bob"), (8, 0, "rational_polynomial"), (4, 1, "equidistant")],
)
def test_reads_what_opencv_writes(tmp_path, name, terms, fisheye, model):
    k, d = np.array([[517.3, 0, 318.6], [0, 516.5, 255.3], [0, 0, 1]]), np.arange(terms) / 1e3
    file = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
    entries = {"calibration_time": "Sat Jan  2 07:10:25 2027", "fisheye_model": fisheye}
    entries |= {"image_width": 640, "image_height": 480, "Camera_Matrix": k}
    for key, value in (entries | {"distortion_coefficients": d[:, None]}).items():
        file.write(key, value)
    file.release()
    text = (tmp_path / name).read_text()
    # OpenCV 4's first line, whichever version runs this.
    (tmp_path / name).write_text(re.sub(r"^%YAML.*", "%YAML:1.0", text))
    info = read_calibration(tmp_path / name)
    assert (info.width, info.model) == (640, model)
    assert (info.k.tolist(), info.d.tolist()) == (k.tolist(), d.tolist())
