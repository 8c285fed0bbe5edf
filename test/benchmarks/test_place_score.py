from tracking_nodes.benchmarks.faults.place_score import KIDNAPPED, SOUND, PlaceStep, score
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND


def step(second, true_x, sent_x, error=""):
    sent = None if sent_x is None else Pose((sent_x, 0, 0))
    said = [Diagnostic(Level.ERROR, "state", error)] if error else []
    return PlaceStep(second * SECOND, sent, Pose((true_x, 0, 0)), said)


def test_time_and_distance_count_from_the_fault_without_its_jump():
    steps = [step(1, 0, 0), step(2, 9, 0), step(3, 9.5, 0.5), step(4, 10.5, None, "was carried")]
    assert score("n", "r", True, KIDNAPPED, steps, 2 * SECOND)[4:] == (True, True, 2, 1.5, 1, 2)


def test_finding_the_true_place_counts_but_a_silent_wrong_pose_does_not():
    found, silent = ([step(1, 9, 0), step(2, 9, x)] for x in (9, 0))
    assert score("n", "r", True, KIDNAPPED, found)[4:7] == (True, True, 1)
    assert score("n", "r", True, KIDNAPPED, silent)[4:] == (False, False, None, None, 0, 2)


def test_only_an_error_is_a_false_alarm():
    assert not score("n", "r", True, SOUND, [step(1, 0, 0)]).named
    assert score("n", "r", True, SOUND, [step(1, 0, None, "lost")]).named
