"""Each kind of YAML file that users write, as their editors save it."""

import re
import shutil
from pathlib import Path

import pytest
from support.data import ROOT

from tracking_nodes.core.errors import ExpectedError, FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather
from tracking_nodes.sources.data_sets import otmp
from tracking_nodes.storage.calibration_file import read_calibration
from tracking_nodes.storage.mounts import read_mounts, write_mount
from tracking_nodes.storage.occupancy_map import read_grid_file
from tracking_nodes.storage.screen_file import read_screen

HERE = Path(__file__).parent
MOUNTS = (ROOT / "config/mounts.yaml").read_text()
MAP = (HERE / "occupancy_map_1.yaml").read_text()
CAMERA = """\
image_width: 640
image_height: 480
camera_matrix:
  data: [500.0, 0.0, 320.5, 0.0, 500.0, 240.0, 0.0, 0.0, 1.0]
distortion_coefficients:
  data: [0.1, 0.0, 0.0, 0.0, 0.0]
"""
PARAMETERS = """\
/**/tracker:
  ros__parameters:
    initial_box: [60.0, 80.5, 48.0, 48.0]
    detection_targets: 2
    redetect: false
    image:
      offset: 2.0
"""


def read_parameters(path):
    return gather(specs_of(["tracker"]), path, [])


def read_map(path):
    shutil.copy(HERE / "occupancy_map_1.pgm", path.parent)
    return read_grid_file(path)


KINDS = {
    "parameters": (read_parameters, PARAMETERS),
    "mounts": (read_mounts, MOUNTS),
    "camera": (read_calibration, CAMERA),
    "screen": (read_screen, (HERE / "screen_1.yaml").read_text()),
    "map": (read_map, MAP),
    "target": (otmp._description, "version: 1\nlabel: sign\nsize: [2.0, 0.5]\nangle: 80.0\n"),
}
NUMBER = r"(?<=[ \[])-?\d+(\.\d+)?(?=[,\]\n])"
HARMLESS = {
    "Notepad": lambda text: f"# Büro\n{text}".replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "untidy": lambda text: ("---\n" + text.replace("\n", "  \n\n").rstrip()).encode(),
    "2 for 2.0": lambda text: re.sub(r"(?<=\d)\.0\b", "", text).encode(),
    "2.0 for 2": lambda text: re.sub(NUMBER, lambda n: str(float(n[0])), text).encode(),
    "exponents": lambda text: re.sub(NUMBER, r"\g<0>e0", text).encode(),
    "quoted": lambda text: re.sub(NUMBER, r'"\g<0>"', text).encode(),
}
HARMFUL = {
    "line 1: a no-break space": lambda text: f"note:\xa0mine\n{text}".encode(),
    "line 2: a no-break space": lambda text: f"note:\n\xa0\xa0by: me\n{text}".encode(),
    "not valid YAML in UTF-8": lambda text: f"# Büro\n{text}".encode("cp1252"),
    "line 1: not valid YAML": lambda text: f"```yaml\n{text}```\n".encode(),
    "not valid YAML": lambda text: f"note: {{{{ template }}}}\n? [[1]]\n{text}".encode(),
}


def read(reader, folder, content):
    (folder / "file.yaml").write_bytes(content)
    return reader(folder / "file.yaml")


@pytest.mark.parametrize("kind", KINDS)
def test_it_reads_as_the_clean_one_or_the_cause_is_named(tmp_path, kind):
    reader, text = KINDS[kind]
    clean = repr(read(reader, tmp_path, text.encode()))
    for name, save in HARMLESS.items():
        assert repr(read(reader, tmp_path, save(text))) == clean, name
    for cause, save in HARMFUL.items():
        with pytest.raises(FileError, match=rf"file\.yaml.*{cause}"):
            read(reader, tmp_path, save(text))


@pytest.mark.parametrize("saved", ["Notepad", "PowerShell"])
def test_a_mount_is_written_into_such_a_file(tmp_path, saved):
    before = read(read_mounts, tmp_path, HARMLESS[saved](MOUNTS))
    write_mount(tmp_path / "file.yaml", edge := Edge("base_link", "mast", Pose((1, 2, 3))))
    assert read_mounts(tmp_path / "file.yaml") == [*before, edge]


@pytest.mark.parametrize(
    ("word", "value"), [("off", False), ("No", False), ("ON", True), ("yes", True)]
)
def test_switches_are_read_as_ros_reads_them(tmp_path, word, value):
    found = read(read_parameters, tmp_path, PARAMETERS.replace("false", word).encode())
    assert found["tracker"]["redetect"] is value


def test_the_choice_off_may_come_from_ros_as_false():
    specs = specs_of(["fusion", "laser_slam"])
    assert specs["fusion"]["point_time"].check("point_time", False) == "off"
    assert specs["laser_slam"]["beam_order"].check("beam_order", False) == "off"


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (read_parameters, f"{PARAMETERS}    detection_label: 0\n", "not 0; put it in quotes"),
        (read_parameters, PARAMETERS.replace("2.0", "2,5"), "offset must be a number, not '2,5'"),
        (read_map, MAP.replace("0.65", "65"), "thresholds must lie from 0 to 1"),
    ],
)
def test_a_value_that_may_be_meant_otherwise_is_not_guessed_at(tmp_path, reader, text, cause):
    with pytest.raises(ExpectedError, match=cause):
        read(reader, tmp_path, text.encode())
