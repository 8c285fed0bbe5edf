from dataclasses import replace

import pytest
from support.slam import Trip, ahead, drive, film

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure
from tracking_nodes.core.loop_closure.parameters import LoopParameters
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.visual_odometry.keyframe import decode, encode


@pytest.fixture(scope="module")
def first():
    return Trip().play(film(drive(ahead, 1), "rgbd")).estimates[0]


def test_a_keyframe_comes_back_whole(first):
    data = first.keyframes[0].data
    keyframe = decode(data)
    assert (keyframe.keyframe_pose.stamp, keyframe.metric) == (first.stamp, True)
    assert keyframe.keyframe_pose.view.observations["pixel"] == pytest.approx(
        first.pixels, abs=1e-3
    )
    assert encode(keyframe) == data


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data[:-10], "damaged"),
        (lambda data: data[:6], "damaged"),
        (lambda data: b"\x02" + data[1:], "version 2"),
    ],
)
def test_a_bad_one_is_named_and_the_next_is_taken(first, spoil, words):
    (good,), closure = first.keyframes, LoopClosure(LoopParameters())
    bad = replace(good, data=spoil(good.data))
    with pytest.raises(DataError, match=words):
        decode(bad.data)
    closure.process(SyncedInputs(first.odometry, {"keyframe": [bad]}))
    assert words in closure.diagnostics()[-1].text
    assert closure.process(SyncedInputs(first.odometry, {"keyframe": [good]})).map_from_base
