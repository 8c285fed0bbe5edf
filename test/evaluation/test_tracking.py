import re

import numpy as np
import pytest
from support.data import real
from support.scenes import true_box, write_video

from tracking_nodes.core.errors import FileError
from tracking_nodes.evaluation.tracking_benchmark import has_peer, run_sequence
from tracking_nodes.evaluation.tracking_metrics import accuracy, read_truth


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


def test_bench_runs_the_peer_in_the_same_run(cli, tmp_path):
    (tmp_path / "one").mkdir()
    write_video(tmp_path / "one/video.avi", 20)
    np.savetxt(tmp_path / "one/groundtruth_rect.txt", [true_box(index) for index in range(20)])
    status, out, _ = cli("bench", "tracking", tmp_path)
    assert status == 0
    for name in ("kcf", "CSRT") if has_peer() else ("kcf",):
        assert float(re.search(rf"^ {name} +(\S+)", out, re.MULTILINE)[1]) > 0.8


@pytest.mark.parametrize(
    ("sequence", "least"), [("David", 0.65), ("Crossing", 0.65), ("Deer", 0.6)]
)
def test_accuracy_on_real_footage(sequence, least):
    scores = run_sequence(real("tracking") / sequence, {"algorithm": "kcf"}, with_peer=False)
    assert scores["kcf"].accuracy.auc >= least
