import cv2
import numpy as np
import pytest
from support.scenes import frame, scene, true_box
from support.tracking import show, started, watch

from tracking_nodes.core.arrays import to_grey
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.mil import ssim
from tracking_nodes.core.tracking.parameters import ALGORITHMS, State
from tracking_nodes.core.tracking.scale_filter import SIZES, ScaleFilter, Steps

every = pytest.mark.parametrize("algorithm", ALGORITHMS)


@every
def test_follows_known_motion_and_admits_a_loss(algorithm):
    pipeline = started(algorithm=algorithm, redetect=False)
    assert watch(pipeline, range(25)).box.centre == pytest.approx(true_box(24).centre, abs=6)
    assert show(pipeline, 25, scene(None)).state is State.LOST


@every
def test_trying_another_place_changes_nothing(algorithm):
    tracker = ALGORITHMS[algorithm](frame(0).pixels, true_box(0))
    before = tracker.locate(frame(3).pixels, true_box(0))
    tracker.locate(frame(3).pixels, Box(200, 100, 60, 60))
    assert tracker.locate(frame(3).pixels, true_box(0))[:2] == before[:2]


@every
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "box", [(80, 100, 4, 4), (50, 200, 500, 10), (615, -20, 50, 50), (0, 0, 640, 480)]
)
def test_awkward_boxes_and_images_give_finite_results(algorithm, box):
    pixels = cv2.resize(frame(0).pixels, (640, 480)) ^ np.eye(480, 640, 20, np.uint8)[..., None]
    pixels[101, 81] = 255
    pipeline = started(box, algorithm=algorithm)
    assert show(pipeline, 0, pixels).box == Box(*box).clipped(640, 480)
    later = (pixels, pixels[..., 1], 0 * pixels, pixels[:99, :7], pixels[:1, :1], pixels)
    for index, picture in enumerate(later, start=1):
        target = show(pipeline, index, picture)
        assert np.isfinite(target.box).all()
        assert 0 <= target.score <= 1


def test_auto_follows_aspect():
    truth = [Box.around(160, 120, 60 * 1.005**i, 60 / 1.005**i) for i in range(50)]
    pipeline = started(truth[0])
    box = [show(pipeline, index, scene(one)) for index, one in enumerate(truth)][-1].box
    assert box.w / box.h == pytest.approx(truth[-1].w / truth[-1].h, rel=0.15)


@pytest.mark.parametrize("algorithm", ["auto", "ddlpt"])
def test_prediction_bridges_dropped_frames(algorithm):
    """The gap is longer than the search window, and only the stamps tell of it."""
    truth = [Box(10 + 13 * index, 100, 24, 24) for index in range(21)]
    pipeline = started(truth[0], algorithm=algorithm, redetect=False)
    target = [show(pipeline, index, scene(truth[index])) for index in (*range(12), 17)][-1]
    assert target.box == pytest.approx(truth[17], abs=3)


@pytest.mark.parametrize(
    ("steps", "compressed"), [(SIZES, False), (SIZES, True), (Steps(11, 0.05, -0.05), False)]
)
def test_the_scale_filter_measures_a_known_change(steps, compressed):
    box = Box.around(160, 120, 60, 60)
    changed = Box.around(160, 120, *(60 * np.exp([steps.log_width, steps.log_height])))
    first, second = (to_grey(scene(one)) for one in (box, changed))
    assert ScaleFilter(first, box, steps, compressed).measure(second, box)[0] == pytest.approx(
        1, abs=0.4
    )


@pytest.mark.parametrize("algorithm", ["auto", "ddlpt"])
def test_a_sudden_reversal_is_followed_against_the_prediction(algorithm):
    truth = [Box(20 + 20 * step, 100, 24, 24) for step in (0, 0.3, 0.9, *range(2, 11), 9.5)]
    pipeline = started(truth[0], algorithm=algorithm, redetect=False)
    target = [show(pipeline, index, scene(one)) for index, one in enumerate(truth)][-1]
    assert target.box == pytest.approx(truth[-1], abs=3)


def test_ssim_ranks_likeness():
    patch = scene(true_box(0))[80:128, 60:108, 0].astype(np.float32)
    same, shifted, negative = ssim(np.array([patch, np.roll(patch, 3, 1), 255 - patch]), patch)
    assert same == pytest.approx(1, abs=1e-4)
    assert negative < 0 < shifted < 0.95
