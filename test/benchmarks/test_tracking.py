import re
from functools import partial

import numpy as np
import pytest
from support.data import real
from support.scenes import scene, true_box, write_video

from tracking_nodes.benchmarks.tracking.benchmark import run_sequence
from tracking_nodes.benchmarks.tracking.calibration import CueRun, cross_validate, fit_score
from tracking_nodes.benchmarks.tracking.metrics import (
    Recovery,
    Reliability,
    accuracy,
    read_truth,
    recovery,
    reliability,
)
from tracking_nodes.benchmarks.tracking.occlusion import Occlusions
from tracking_nodes.benchmarks.tracking.peers import ours, peers
from tracking_nodes.core.errors import FileError


def test_metrics_on_a_worked_example():
    truth = np.array([[0, 0, 10, 10]] * 3 + [[np.nan] * 4])
    boxes = np.array([[0, 0, 10, 10], [5, 0, 10, 10], [np.nan] * 4, [0, 0, 1, 1]])
    found = accuracy(boxes, truth)
    # Overlaps of 1, 1/3 and none exceed 20, 7 and 0 of the 21 thresholds.
    assert (found.auc, found.precision, found.centre_error) == pytest.approx((27 / 63, 2 / 3, 5))


def test_truth_files(tmp_path):
    path = tmp_path / "truth.txt"
    path.write_bytes("\ufeff1,2,3,4\r\n1\t2\t3\t4\r\n1 2 3 4\r\nNaN,NaN,NaN,NaN\r\n\r\n".encode())
    np.testing.assert_array_equal(read_truth(path), [[1, 2, 3, 4]] * 3 + [[np.nan] * 4])
    path.write_text('"1,5";2;3;4\n')
    assert read_truth(path).tolist() == [[1.5, 2, 3, 4]]
    path.write_text("1,2,3,4\n1,2,3\n")
    with pytest.raises(FileError, match="line 2"):
        read_truth(path)


def test_recovery_on_a_worked_example():
    here, gone, off = [0, 0, 10, 10], [np.nan] * 4, [50, 0, 10, 10]
    truth = np.array([here, gone, gone, here, here, gone, here, gone, here])
    boxes = np.array([here] * 6 + [off, here, here])
    lost = np.array([0, 1, 0, 1, 0, 1, 0, 1, 1], bool)
    assert recovery(boxes, lost, truth) == Recovery(4, 3, 4, 2, 3, 1)


def test_reliability_on_a_worked_example():
    scores, right = np.array([0.9, 0.9, 0.8, 0.1, 0.2]), np.array([1, 0, 1, 1, 0], bool)
    assert reliability(scores, right) == Reliability(2, 3, 1)


def test_the_fit_finds_known_weights_and_leaves_the_scored_sequence_out():
    random, weights, runs = np.random.default_rng(0), (1, -2, 0, 0.5, 0, 0), []
    for sequence, algorithm, bias in (("a", "auto", 1), ("b", "auto", 1), ("c", "kcf", -1)):
        cues = random.normal(size=(9000, 6))
        right = cues @ weights + bias > random.logistic(size=9000)
        runs.append(CueRun(sequence, algorithm, 0, cues, right))
    model = fit_score(runs)
    assert model.weights == pytest.approx(weights, abs=0.1)
    assert model.biases == pytest.approx({"auto": 0.7, "kcf": -1.3}, abs=0.1)
    negated = runs[1]._replace(right=~runs[1].right)
    scores = cross_validate([runs[0], negated])[1]
    assert (scores > 0.5)[negated.right].mean() < 0.35


def test_painted_occlusions_hide_the_whole_target_and_repeat():
    truth = np.array([true_box(index) for index in range(80)])
    occlusions = Occlusions(truth, 1)
    hidden = np.isnan(occlusions.truth[:, 0])
    assert 15 <= hidden.sum() <= 30
    np.testing.assert_array_equal(Occlusions(truth, 1).truth, occlusions.truth)
    for index, box in enumerate(truth):
        shown, empty = (occlusions.paint(index, scene(one)) for one in (tuple(box), None))
        assert (shown == empty).all() == hidden[index]


def test_bench_runs_every_part(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("tracking_nodes.benchmarks.tracking.tables._COST_FRAMES", 3)
    (tmp_path / "one").mkdir()
    write_video(tmp_path / "one/video.avi", 12)
    truth = [*map(true_box, range(11)), [np.nan] * 4]
    np.savetxt(tmp_path / "one/groundtruth_rect.txt", truth)
    status, out, _ = cli("bench", "tracking", tmp_path, "--frames", "20")
    assert status == 0
    for name in ("auto", "ddlpt uncompressed", "kcf alone", *peers()):
        assert float(re.search(rf"^ {name} +(\S+)", out, re.MULTILINE)[1]) > 0.5
    for row in (r"mil alone +MIL", r"Real +0.0% of 1 +0.0% of 11", r"3840x2160 +\d", r" 20 +\d"):
        assert re.search(row, out)
    assert re.search(r"auto +91.7% of 12 +100.0% of 11", out)
    for footage in ("Moving", "Still"):
        assert re.search(rf"^ {footage} +32 +\S+ +\S+ +0\.[89]", out, re.MULTILINE)
    assert "needs two sequences" in out
    assert "did you mean peers?" in cli("bench", "tracking", tmp_path, "--parts", "peer")[2]


def real_score(sequence, seed=None, **values):
    return run_sequence(real("tracking") / sequence, {"it": partial(ours, values)}, seed)["it"]


def test_accuracy_on_real_footage():
    """Fast motion, a hand, and a walker who passes behind a post."""
    found = [real_score(name).accuracy for name in ("Deer", "LGT_hand", "Jogging-1")]
    assert np.mean([one.auc for one in found]) >= 0.62
    assert np.mean([one.precision for one in found]) >= 0.88


@pytest.mark.parametrize(
    ("algorithm", "least"), [("kcf", 0.7), ("ddlpt", 0.7), ("stc", 0.55), ("mil", 0.3)]
)
def test_the_papers_trackers_on_real_footage(algorithm, least):
    assert real_score("Crossing", algorithm=algorithm, redetect=False).accuracy.auc >= least


def test_the_box_keeps_to_the_outline_of_a_bag_that_changes_shape():
    assert real_score("VOT_bag").accuracy.auc >= 0.62


def test_the_score_on_real_footage():
    """On the wakeboarder the box grows too slowly, while the match stays high."""
    found = real_score("UAV_wakeboard10").reliability + real_score("Crossing").reliability
    assert found.confident_right >= 0.9 * found.confident
    assert found.confident_right >= 0.6 * found.right


def test_recovery_on_real_footage():
    found = real_score("TLD_pedestrian2").recovery + real_score("Couple", seed=1).recovery
    assert found.absent_lost >= 0.8 * found.absent > 0
    assert found.right_lost < 0.1 * found.right
    assert found.retaken == found.returns == 3
