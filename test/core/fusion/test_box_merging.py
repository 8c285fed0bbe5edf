"""One object that the detector has boxed twice is one track."""

from dataclasses import replace

import numpy as np
from support.fusion import Yard, block, car, person, within

from tracking_nodes.sources.simulator.shapes import CYLINDER, Shape


def bicycle(x, y):
    return block(x, y, (0.3, 1.7, 1.0))


def test_a_person_on_a_bicycle_is_one_cyclist():
    def things(time):
        return [Shape(CYLINDER, (7, 2 * time, 1.1), (0.45, 0.45, 1.5), 0), bicycle(7, 2 * time)]

    last = Yard(things).run(0.6, {0: "person", 1: "bicycle"})[-1]
    assert [one.label for one in within(last, 7, 1, 2)] == ["cyclist"]


def test_a_person_behind_a_parked_bicycle_stays_a_person():
    last = Yard(lambda t: [person(7, 0), bicycle(5.5, 0)]).run(0.4, {0: "person", 1: "bicycle"})[-1]
    assert sorted(one.label for one in last.objects) == ["bicycle", "person"]


def test_of_two_classes_for_one_box_the_likelier_stays():
    yard = Yard(lambda t: [car(9, 1, 0.5)])
    for time in np.arange(4) / 10:
        boxes = yard.boxes(time, {0: "car"})
        doubled = replace(boxes.detections[0], label="truck", score=0.6), *boxes.detections
        last = yard.step(time, detections=replace(boxes, detections=doubled))
    assert [one.label for one in last.objects] == ["car"]
