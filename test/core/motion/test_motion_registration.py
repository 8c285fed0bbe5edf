import numpy as np
import pytest
from support.motion import shot, view

from tracking_nodes.core.motion.frames import FrameMaker
from tracking_nodes.core.motion.registration import CameraTracker, realign
from tracking_nodes.core.vision.camera_motion import moved

MIDDLE = np.array([[96, 72]], np.float32)


def frame(x, y, index=0):
    return FrameMaker(400).make(shot(view(at=(x, y)), index))


@pytest.mark.parametrize("step", [0.5, 3, 20])
def test_a_camera_that_was_still_is_seen_to_move_at_once(step):
    frames = [frame(100, 60, index) for index in range(3)] + [frame(100 + step, 60, 3)]
    tracker, usable = CameraTracker(), np.ones_like(frames[0].grey)
    *still, last = (tracker.update(*frames[at : at + 2], usable) for at in range(3))
    assert all(motion.now_from_before is None for motion in still)
    assert (moved(MIDDLE, last.matrix) - MIDDLE)[0] == pytest.approx((-step, 0), abs=0.1)


def test_drift_against_the_model_is_taken_out():
    model, now = frame(100, 60).grey, frame(107, 56, 1)
    drifted = np.array([[1, 0, 5.5], [0, 1, -3], [0, 0, 1]])
    better = realign(now, drifted, model, np.ones_like(model))
    assert (moved(MIDDLE, better) - MIDDLE)[0] == pytest.approx((7, -4), abs=0.1)
    assert realign(now, better, model, np.ones_like(model)) is None
