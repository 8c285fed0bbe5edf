import shutil

import cv2
import numpy as np
import pytest

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.stream.readings import Depth, Image, Transforms
from tracking_nodes.sources.data_sets.otmp import write_otmp
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight
from tracking_nodes.storage.target_pictures import pad, read_picture

FLIGHT = TargetFlight(FlightTrial("pad", 3, 0.2, Rig(size=(160, 120), distortion=(-0.1,))))


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("otmp")
    write_otmp(FLIGHT, folder)
    return folder


@pytest.fixture
def folder(written, tmp_path):
    return shutil.copytree(written, tmp_path / "my flight")


def last(source, topic, kind):
    return [entry.decode(kind) for entry in source.read([topic])][-1]


def test_a_flight_comes_back_from_its_folder(folder):
    for path in (*folder.glob("*.yaml"), *folder.glob("*.t[ux][mt]")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    source = open_source(folder)
    assert source.target[:2] == FLIGHT.target[:2]
    assert source.target.seen == pytest.approx(FLIGHT.target.seen, abs=1e-7)
    assert np.array(source.target.boxes()) == pytest.approx(np.array(FLIGHT.target.boxes()))
    assert np.array_equal(
        last(source, "/image", Image).pixels, last(FLIGHT, "/image", Image).pixels
    )
    (ours,), (theirs,) = (last(one, "/tf", Transforms).edges for one in (source, FLIGHT))
    assert ours.parent_from_child.distance(theirs.parent_from_child) == pytest.approx(
        (0, 0), abs=1e-7
    )
    x, y = map(int, source.target.boxes()[-1].centre)
    depth = last(source, "/depth", Depth).metres[y, x]
    assert depth == pytest.approx(source.target.seen[-1, 2, 3], rel=0.05)


def test_truth_between_the_images_is_interpolated(folder):
    (folder / "target.tum").write_text("999 0 0 0 0 0 0 1\n1001 2 0 0 0 0 0 1\n")
    places = open_source(folder).target.targets.poses[:, 0, 3]
    assert places == pytest.approx([1, 1 + 1 / 15, 1 + 2 / 15])


def test_version_1_opens(folder):
    (folder / "target.yaml").write_text("version: 1\nlabel: gate\nsize: [0.8, 0.6]\n")
    target = open_source(folder).target
    assert (target.label, target.shape[:3]) == ("gate", (0.8, 0.6, False))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("target.yaml", "version: 2\nsize: 1", "must state version: 1"),
        ("target.yaml", "version: 1\nsise: 1", "did you mean size"),
        ("target.yaml", "version: 1", "size must be"),
        ("camera.tum", "1000 0 0 0 0 0 0 1", "does not span the stamps"),
    ],
)
def test_a_faulty_file_is_named(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(FileError, match=f"{name}.*{message}"):
        open_source(folder)


def test_simulate_leaves_a_folder_that_is_in_use(cli, folder):
    before = sorted(folder.rglob("*"))
    status, _, error = cli("simulate", "sign", "--out", folder)
    assert status == 1 and "not an empty folder" in error
    assert sorted(folder.rglob("*")) == before


def test_a_picture_is_cut_to_its_outline_at_any_depth(tmp_path):
    padded = cv2.copyMakeBorder(pad(), 9, 30, 0, 14, cv2.BORDER_CONSTANT)
    cv2.imwrite(str(tmp_path / "pad.png"), padded.astype(np.uint16) * 257)
    assert np.array_equal(read_picture(str(tmp_path / "pad.png")), pad())
    (tmp_path / "pad.png").write_text("no picture")
    with pytest.raises(FileError, match="not a readable picture"):
        read_picture(str(tmp_path / "pad.png"))
