"""An OAK's boxes, which are in the pixels of its network's input."""

import pytest
from support.messages import build
from support.scenes import frame, true_box
from support.tracking import said, show

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Boxes, Detection
from tracking_nodes.core.tracking.tracker import Tracker
from tracking_nodes.messages.boxes import boxes_message, read_boxes


def sent(box, header=False):
    message = boxes_message(Boxes(frame(0).stamp, "camera", (Detection(box, 0.9, "15", "15"),)))
    for one in () if header else message.fields["detections"]:
        del one["header"]
    return read_boxes(build(message))


def start(boxes, topic="/oak/rgb/image_raw", **values):
    pipeline = Pipeline(Tracker, values)
    pipeline.connect("image", topic)
    pipeline.add("detections", boxes)
    return show(pipeline, 0), said(pipeline)


def test_with_the_networks_size_they_land_on_the_image():
    # The image is 320x240, so its central square begins 40 px in and is scaled by 1.25.
    target, _ = start(sent(Box(25, 100, 60, 60)), **{"detections.size": [300, 300]})
    assert target.box == pytest.approx(true_box(0))


def test_without_it_they_are_refused_by_name():
    target, text = start(sent(Box(25, 100, 60, 60)))
    assert target is None
    assert "set detections.size" in text


@pytest.mark.parametrize("how", [{"topic": "/oak/rgb/preview/image_raw"}, {"header": True}])
def test_the_networks_own_image_and_other_detectors_need_nothing(how):
    target, _ = start(sent(true_box(0), how.pop("header", False)), **how)
    assert target.box == pytest.approx(true_box(0))


def test_a_size_has_two_sides():
    with pytest.raises(ParameterError, match="a width and a height"):
        Pipeline(Tracker, {"detections.size": [300]})
