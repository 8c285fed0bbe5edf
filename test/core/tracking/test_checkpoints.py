import json

import pytest
from support.scenes import frame, true_box

from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.tracking.tracker import Tracker


def life(frames, inherited=None, box=None):
    pipeline = Pipeline(Tracker, {"initial_box": tuple(box or true_box(0))})
    checkpoint = pipeline.capability.checkpoint
    checkpoint.stored, checkpoint.inherited = True, inherited or {}
    for index in frames:
        pipeline.add("image", frame(index))
        (step,) = pipeline.steps()
    return pipeline, step.result.targets


def test_after_a_crash_it_finds_its_target_and_not_what_is_in_initial_box_now():
    pipeline, _ = life(range(3))
    left = json.loads(json.dumps(pipeline.capability.checkpoint.left))
    _, (target,) = life(range(50, 70), left)
    assert target.id == "1"
    assert target.box == pytest.approx(true_box(69), abs=4)

    _, (target,) = life([50], left, box=(10, 10, 40, 40))
    assert target.box == (10, 10, 40, 40)
    pipeline.close()
    assert not pipeline.capability.checkpoint.left
