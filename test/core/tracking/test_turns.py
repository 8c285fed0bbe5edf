"""Many targets take turns at the algorithm, and a template follows them in between."""

import pytest
from support.scenes import scene
from support.tracking import show_all, started, with_other

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.parameters import State
from tracking_nodes.core.tracking.template import Template
from tracking_nodes.core.tracking.track import TargetTrack


def crowd(index):
    return [Box(15 + 70 * (n % 4) + index, 20 + 70 * (n // 4), 40, 40) for n in range(12)]


def picture(boxes):
    pixels = scene(None)
    for seed, box in enumerate(boxes, start=2):
        with_other(pixels, box, seed)
    return pixels


def test_a_template_finds_a_shift_and_refuses_a_change():
    box, moved = Box(100, 100, 48, 48), Box(105, 96, 48, 48)
    template = Template(scene(box), box)
    assert template.find(scene(moved), box) == pytest.approx(moved, abs=0.7)
    assert template.find(scene(None), box) is None
    assert template.find(scene(box._replace(x=120)), box) is None


def test_steady_targets_take_turns_and_a_hidden_one_is_lost_at_once(monkeypatch):
    followed, follow = [], TargetTrack.follow
    pipeline = started([value for box in crowd(0) for value in box])
    show_all(pipeline, 0, picture(crowd(0)))
    monkeypatch.setattr(
        TargetTrack, "follow", lambda track, *a: followed.append(track) or follow(track, *a)
    )
    for index in range(1, 10):
        if index == 2:  # The first update makes each template.
            followed.clear()
        targets = show_all(pipeline, index, picture(crowd(index)))
        for target, box in zip(targets, crowd(index), strict=True):
            assert target.box == pytest.approx(box, abs=2)
    assert len(followed) == 3 * 8
    assert len(set(followed)) == 12
    states = [target.state for target in show_all(pipeline, 10, picture(crowd(10)[:-1]))]
    assert states == [State.TRACKING] * 11 + [State.LOST]
