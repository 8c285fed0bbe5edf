import numpy as np
import pytest
from support.people import write_sequence

from tracking_nodes.benchmarks.people.benchmark import find_sequences, given_detections, run_ours
from tracking_nodes.benchmarks.people.metrics import score, scored_frame


def test_a_track_on_a_distractor_does_not_count_and_one_on_an_occluder_does():
    truth = [
        np.array([1, number, 100 * number, 0, 30, 80, kind == 1, kind, 1])
        for number, kind in enumerate((1, 7, 10))
    ]
    tracks = np.array([[5 + number, 100 * number, 0, 30, 80] for number in range(3)])
    true_ids, track_ids, fits = scored_frame(truth, tracks)
    assert (true_ids.tolist(), track_ids.tolist(), fits.tolist()) == ([0], [5, 7], [[1, 0]])


def test_a_switch_half_way_gives_the_root_of_a_half():
    pytest.importorskip("trackeval")
    truth = {n: [np.array([n, 1, 0, 0, 30, 80, 1, 4.5, 5.5, 0])] for n in range(1, 5)}
    found = score(truth, [np.array([[number, 0, 0, 30, 80]]) for number in (1, 1, 2, 2)])
    assert (found.hota, found.switches) == (pytest.approx(0.5**0.5), 1)


def test_the_benchmark_runs_what_replay_writes_and_nothing_is_filled_in_later(cli, tmp_path):
    write_sequence(tmp_path / "sets/walk", 8)
    (sequence,) = find_sequences(tmp_path / "sets")
    assert cli("replay", sequence.folder, "--nodes", "multi_tracker", "--out", "out")[0] == 0
    written = np.loadtxt(tmp_path / "out/tracks_mot.txt", delimiter=",")
    assert written[:, 0].tolist() == list(range(1, 9)) and written.shape[1] == 10
    found = given_detections(sequence)
    assert np.vstack(run_ours(sequence, found, {}).frames) == pytest.approx(
        written[:, 1:6], abs=0.00051
    )
    late = run_ours(sequence, found, {}, every=3, late=3).frames
    assert list(map(len, late)) == [0] * 3 + [1] * 5
