import os
from pathlib import Path

import pytest

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.touch.screen import Screen
from tracking_nodes.storage.screen_file import read_screen, write_screen

FIXTURE = Path(__file__).with_name("screen_1.yaml")
SCREEN = Screen("laser", ((0.1, -1.5), (0.1, 1.5), (1.8, 1.5), (1.8, -1.5)))


def test_version_1_is_read_and_written(tmp_path):
    assert read_screen(FIXTURE) == SCREEN
    write_screen(tmp_path / "new/screen.yaml", SCREEN)
    assert (tmp_path / "new/screen.yaml").read_text() == FIXTURE.read_text()


def test_a_file_typed_on_windows(tmp_path):
    text = (
        "\ufefftracking_nodes_screen: 1.0\r\nframe: /laser\r\ntop_left: [0, 0]\r\n"
        "top_right: [2, 0]  # measured\r\nbottom_right: 2, 1\r\nbottom_left: ['0', 1e0]\r\n"
    )
    (tmp_path / "s.yaml").write_bytes(text.encode())
    assert read_screen(tmp_path / "s.yaml") == Screen("laser", ((0, 0), (2, 0), (2, 1), (0, 1)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("screen: 1", "screen: 2", "version 2; upgrade"),
        ("tracking_nodes_screen", "version", "give a file from `tracking-nodes calibrate screen`"),
        ("top_left", "topleft", "did you mean top_left"),
        ("frame: laser\n", "", "frame is missing"),
        ("laser", "[]", "frame must be"),
        ("- 0.1\n- -1.5", "  [0,1, -1,5]", "top_left needs x and y"),
        ("0.1", ".nan", "top_left must be finite"),
        ("1.8", "0.1", "only 0.00 m apart"),
        ("laser", "[", "not valid YAML"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, old, new, cause):
    (tmp_path / "s.yaml").write_text(FIXTURE.read_text().replace(old, new))
    with pytest.raises(FileError, match=rf"s\.yaml.*{cause}"):
        read_screen(tmp_path / "s.yaml")


def test_an_earlier_file_outlives_a_refusal_and_a_failed_write(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "s.yaml"
    path.write_text("earlier")
    with pytest.raises(FileError, match="add --overwrite"):
        write_screen(path, SCREEN)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FileError, match="No space"):
        write_screen(path, SCREEN, overwrite=True)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["earlier"]
