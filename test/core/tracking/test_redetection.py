import cv2
import numpy as np
import pytest
from support.scenes import frame, scene, true_box
from support.tracking import show, show_all, started, watch, with_other

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking import redetection
from tracking_nodes.core.tracking.mi_svm import MiSvm
from tracking_nodes.core.tracking.parameters import ALGORITHMS, State

FAR = Box(255, 175, 48, 48)


def leave_and_return(pipeline, box):
    watch(pipeline, range(10))
    for index in range(10, 14):
        assert show(pipeline, index, scene(None)).state is State.LOST
    return [show(pipeline, index, scene(box)) for index in range(14, 26)][-1]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_target_that_returns_elsewhere_keeps_its_id(algorithm):
    target = leave_and_return(started(algorithm=algorithm), FAR)
    assert (target.id, target.state) == ("1", State.TRACKING)
    assert target.box.centre == pytest.approx(FAR.centre, abs=6)


def test_it_may_return_smaller():
    smaller = Box(255, 175, 35, 35)
    assert leave_and_return(started(), smaller).box == pytest.approx(smaller, abs=4)


def test_without_redetection_it_stays_lost():
    assert leave_and_return(started(redetect=False), FAR).state is State.LOST


@pytest.mark.parametrize("seed", [1, 2], ids=["twin", "stranger"])
def test_a_bystander_is_not_adopted(seed):
    pipeline = started()
    for index in range(50):
        hidden = 20 <= index < 40
        pixels = with_other(scene(None if hidden else true_box(index % 20)), FAR, seed)
        target = show(pipeline, index, pixels)
        assert not hidden or target.state is State.LOST
    assert target.state is State.TRACKING
    assert target.box == pytest.approx(true_box(9), abs=3)


def test_a_partly_hidden_target_is_not_left_for_a_twin_in_plain_view():
    pipeline, box = started(uncertain_below=0.85), true_box(0)
    for index in range(10):
        show(pipeline, index, scene(box))
    for index in range(10, 25):
        pixels = with_other(scene(box), box._replace(w=min(4 * (index - 9), 24)))
        target = show(pipeline, index, with_other(pixels, FAR, 1) if index > 14 else pixels)
        assert target.state is State.UNCERTAIN or index != 15
        assert target.box.centre == pytest.approx(box.centre, abs=10)


def test_a_lost_target_does_not_take_another_targets_box():
    pipeline = started((*true_box(0), *FAR))
    show(pipeline, 0, with_other(frame(0).pixels, FAR, 1))
    for index in range(1, 12):
        first, second = show_all(pipeline, index, with_other(scene(None), FAR, 1))
        assert (first.state, second.state) == (State.LOST, State.TRACKING)


def test_a_large_image_is_searched_outward_one_small_tile_a_frame(monkeypatch):
    pixels, box = cv2.resize(scene(None), (1920, 1080)), Box(100, 100, 48, 48)
    detector = redetection.Redetector(with_other(pixels.copy(), box), box)
    reads, read = [], redetection.read_patch
    monkeypatch.setattr(redetection, "read_patch", lambda *a: reads.append(a[1:]) or read(*a))
    corner = Box(1860, 1020, 48, 48)
    found = [detector.search(with_other(pixels, corner)) for _ in range(38)]
    assert len(reads) == len(found)
    assert max(max(size) for _, _, size in reads) <= 168
    away = [np.hypot(*np.subtract(centre, box.centre)) for centre, _, _ in reads]
    outward = [distance for index, distance in enumerate(away) if index % 4]
    assert outward[0] < outward[10] < outward[-1]
    assert max(found, key=lambda one: one.margin).box == pytest.approx(corner, abs=8)


def test_the_svm_finds_the_one_true_instance_of_each_bag():
    random = np.random.default_rng(0)

    def near(axis, count):
        rows = np.eye(8)[axis] + random.normal(0, 0.05, (count, 8))
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    svm = MiSvm(np.vstack([near(0, 1), near(1, 2)]))
    for _ in range(60):
        svm.add_bag(np.vstack([near(1, 2), near(0, 1)]))
        svm.add_negatives(near(1, 12))
        svm.fit()
    weights, bias = svm.plane
    assert (near(0, 20) @ weights + bias).min() > 0.5
    assert (near(1, 20) @ weights + bias).max() < -0.5
