import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from support import malformed
from support.fusion import Yard, block
from support.messages import build
from support.probe import calibration
from support.scenes import boxes

from tracking_nodes.core import limits
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Boxes, CameraInfo, Cloud, Depth, Image, Scan
from tracking_nodes.messages.convert import READERS, to_message

CASES = [
    *((Image, *case) for case in malformed.images()),
    *((Cloud, *case) for case in malformed.clouds()),
    *((Scan, *case) for case in malformed.scans()),
    *(
        (kind, malformed.declaring(name, *size), f"is {size[0]}x{size[1]}, past the limit")
        for kind in (Image, Depth)
        for name in ("jpeg", "png", "tiff", "rvl")
        for size in ((20_000, 20_000), (40_000, 2))
    ),
    (CameraInfo, to_message(replace(calibration(), width=10**6)), "calibrated image is 1000000x4"),
]


@pytest.mark.parametrize(("kind", "message", "words"), CASES, ids=[case[2] for case in CASES])
def test_is_refused_in_one_line_before_anything_large_is_allocated(kind, message, words):
    built = build(message)
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=words) as refusal:
            READERS[kind][message.type](built)
        assert tracemalloc.get_traced_memory()[1] < 200_000
    finally:
        tracemalloc.stop()
    assert "\n" not in str(refusal.value)


def test_boxes_up_to_the_limit_are_read():
    message = to_message(boxes(0, Box(1, 2, 3, 4)))
    read, built = READERS[Boxes][message.type], build(message)
    built.detections *= limits.MOST_BOXES
    assert len(read(built).detections) == limits.MOST_BOXES
    built.detections.append(built.detections[0])
    with pytest.raises(DataError, match="10,001 boxes, past the limit of 10,000"):
        read(built)


def test_fusion_refuses_a_sweep_of_too_many_things_and_keeps_its_tracks(monkeypatch):
    monkeypatch.setattr("tracking_nodes.core.fusion.tracks.MOST_TRACKS", 100)
    yard = Yard(lambda time: [block(5, 0)], values={"min_points": 2, "max_range": 80.0})
    (before,) = yard.run(0.3)[-1].objects
    posts = np.zeros(2 * 50 * 50, malformed.XYZ)
    posts["x"], posts["y"] = np.mgrid[-50:50:2, -50:50:2].reshape(2, -1).repeat(2, axis=1)
    posts["x"][::2] += 0.2
    with pytest.raises(DataError, match="separate things, past the limit of 100 tracks"):
        yard.step(0.3, Cloud(0, yard.frame, posts))
    assert [one.id for one in yard.step(0.4).objects] == [before.id]


def test_fusion_starts_no_track_past_the_limit(monkeypatch):
    monkeypatch.setattr("tracking_nodes.core.fusion.tracks.MOST_TRACKS", 2)
    yard = Yard(lambda time: [block(5, y) for y in ((0, 3) if time < 0.25 else (-3, -6))])
    assert [len(fused.objects) for fused in yard.run(0.6)[2:]] == [2, 0, 0, 0]
