import cv2
import numpy as np
import pytest
from support.detector import box_at, frame_with

from tracking_nodes.sources.data_sets.otmp import write_otmp
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight
from tracking_nodes.storage.target_pictures import pad
from tracking_nodes.training.subjects import gather_subjects


@pytest.fixture
def inputs(tmp_path):
    cv2.imwrite(str(tmp_path / "my gate.JPG"), np.full((50, 100), 90, np.uint8))
    cv2.imwrite(str(tmp_path / "disc.png"), np.pad(pad(), ((9, 90), (40, 0), (0, 0))))
    (tmp_path / "clip").mkdir()
    boxes = [box_at(2, 200 + 40 * number) for number in range(5)]
    for number, box in enumerate(boxes):
        pixels = frame_with() if number == 1 else frame_with(sign=box)
        cv2.imwrite(str(tmp_path / f"clip/{number}.bmp"), pixels)
    boxes[1] = ["NaN"] * 4
    rows = ["\t".join(map(str, box)) for box in boxes]
    (tmp_path / "truth.txt").write_text("\r\n".join(rows), encoding="utf-8-sig")
    (tmp_path / "short.txt").write_text("\n".join(rows[:4]))
    (tmp_path / "outside.txt").write_text("900,0,50,50\n" * 5)
    (tmp_path / "taken.onnx").write_text("mine")
    return tmp_path


def redness(pixels):
    return np.mean((pixels[..., 2] > 190) & (pixels[..., :2].max(axis=-1) < 55))


def test_pictures_give_labels_sizes_and_outlines(inputs):
    names = [str(inputs / "my gate.JPG"), str(inputs / "disc.png"), "chessboard:10x7"]
    subjects = gather_subjects(names, [(2.0,), (0.5,), (0.3, 0.2)], [])
    targets = [("my gate", 2, 1), ("disc", 0.5, 0.5), ("chessboard", 0.3, 0.2)]
    assert [subject.target for subject in subjects] == targets
    areas = [cv2.contourArea(one.views[0].outline) / one.views[0].span ** 2 for one in subjects]
    assert areas == pytest.approx([1 / 2, np.pi / 4, 2 / 3], rel=0.04)


def test_a_recording_gives_views_and_backgrounds_and_holds_out_its_end(inputs):
    (subject,) = gather_subjects([str(inputs / "clip")], [(0.4,)], [inputs / "truth.txt"])
    assert subject.target == ("clip", 0.4, 0.4)
    assert [view.span for view in subject.views] == [84] * 3
    assert all(redness(view.colours()) > 0.2 for view in subject.views)
    assert list(map(redness, subject.backgrounds)) == [0] * 4
    ((pixels, (true,)),) = subject.held_out
    assert true.box == pytest.approx(np.divide(box_at(2, 360), 2))
    assert redness(pixels) > 0


def test_an_otmp_folder_needs_nothing_else_and_joins_a_picture_of_its_label(tmp_path):
    flight = TargetFlight(FlightTrial("pad", 2, 1.0, Rig(size=(320, 240), rate=5)))
    write_otmp(flight, tmp_path)
    (subject,) = gather_subjects([str(tmp_path), "sim:pad"], [], [])
    assert subject.target == ("pad", 0.4, 0.4)
    assert (len(subject.views), len(subject.held_out)) == (5, 1)
    spans = [view.span for view in subject.views[:4]]
    assert spans == pytest.approx(210 * 0.4 / flight.target.seen[:4, 2, 3], rel=1e-3)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("disc.png", "give its width in metres with --size"),
        ("none.png --size 1", "none.png: No such file"),
        ("disc.png --size 1 --size 2", "give --size once"),
        ("disc.png disc.png --size 1 --size 2", "different sizes are called disc"),
        ("chessboard:10 --size 1", "must count the squares"),
        ("chessboard:10x7 --size 0.175x0.25", "give the width first"),
        ("chessboard:40x1 --size 1", "too thin"),
        ("clip --size 1", "add --truth"),
        ("clip --size 1 --truth short.txt", "5 frames, but its truth has 4 rows"),
        ("clip --size 1 --truth outside.txt", "never shows the whole target"),
        ("sim:pad --truth truth.txt", "belongs to no recording"),
        ("sim:pad --out taken.onnx", "add --overwrite"),
        ("sim:pad --out clip", "is a folder"),
        ("sim:pad --out taken.onnx/pad.onnx", "cannot write"),
        ("sim:pad --backgrounds nowhere", "nowhere does not exist"),
        ("sim:pad", "pip install"),
    ],
)
def test_train_refuses_in_one_line_before_it_starts(cli, inputs, monkeypatch, line, cause):
    monkeypatch.setattr("tracking_nodes.cli.train.find_spec", lambda name: None)
    status, _, errors = cli("train", *line.split())
    assert (status, errors.count("\n")) == (1, 1)
    assert cause in errors
    assert (inputs / "taken.onnx").read_text() == "mine"


@pytest.mark.parametrize("size", ["0", "40", "0,4", "nan", "0.4x", "40cm"])
def test_a_size_must_be_in_metres(cli, capfd, size):
    with pytest.raises(SystemExit):
        cli("train", "sim:pad", "--size", size)
    assert "not a size in metres" in capfd.readouterr().err
