import cv2
import numpy as np
import pytest
from support.data import real
from support.motion import HEIGHT, WIDTH, shot, view, walker

from tracking_nodes.benchmarks.motion.benchmark import ours, run_sequence
from tracking_nodes.benchmarks.motion.metrics import PixelTally, read_sequence


@pytest.mark.parametrize(("name", "least"), [("highway", 0.93), ("traffic", 0.8)])
def test_accuracy_on_cdnet(name, least):
    score = run_sequence(real(f"motion/{name}"), {"default": ours({})})["default"]
    assert score.tally.f_measure >= least


def test_shadows_count_as_still_and_unknown_labels_not_at_all():
    tally = PixelTally()
    truth = np.array([255, 255, 255, 255, 0, 50, 85, 170, 0])
    tally.add(np.array([255, 255, 255, 127, 255, 255, 255, 255, 0]), truth)
    assert (tally.precision, tally.recall, tally.f_measure) == pytest.approx((0.6, 0.75, 2 / 3))


@pytest.fixture
def sequence(tmp_path):
    folder = tmp_path / "set/baseline/walk"
    for name in ("input", "groundtruth"):
        (folder / name).mkdir(parents=True)
    for index in range(8):
        x, y, w, h = box = walker(index)
        truth = np.zeros((HEIGHT, WIDTH), np.uint8)
        truth[y : y + h, x : x + w] = 255
        pixels = shot(view(box if index else None), index)
        cv2.imwrite(str(folder / f"input/in{index + 11:06}.png"), pixels)
        cv2.imwrite(str(folder / f"groundtruth/gt{index + 11:06}.png"), truth)
    return folder


def test_only_the_second_half_inside_both_regions_of_interest_is_scored(sequence):
    (sequence / "temporalROI.txt").write_bytes(b"\xef\xbb\xbf12 17\r\n")
    roi = np.zeros((HEIGHT, WIDTH), np.uint8)
    roi[:60] = 255
    cv2.imwrite(str(sequence / "ROI.bmp"), roi)
    truths = [truth for _, truth in read_sequence(sequence)]
    assert [truth is not None for truth in truths] == [False] * 4 + [True] * 3 + [False]
    assert (truths[4] == 255).sum() == 10 * 32
    assert (truths[4][60:] == 85).all()


def test_the_command(cli, sequence):
    status, output, _ = cli("bench", "motion", "set")
    assert status == 0
    rows = {line[:31].strip(): line[31:].split() for line in output.splitlines()}
    assert float(rows["background"][0]) > 0.9
    assert {"flow, no compensation", "OpenCV MOG2", "OpenCV KNN"} < set(rows)
    assert "baseline/walk" in output
    assert f"{4 * WIDTH}x{4 * HEIGHT}" in output

    assert "no sequence with input/" in cli("bench", "motion", sequence / "input")[2]
    (sequence / "temporalROI.txt").write_text("1 5")
    assert "no motion is labelled" in cli("bench", "motion", sequence)[2]
    (sequence / "temporalROI.txt").write_text("all")
    assert "must hold two numbers" in cli("bench", "motion", sequence)[2]
