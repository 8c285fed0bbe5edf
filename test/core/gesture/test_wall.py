from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from support.data import real

from tracking_nodes.benchmarks.gesture.runs import GestureRun, run_alone
from tracking_nodes.benchmarks.gesture.wall import FUSED, SCANNER, kept, recognised
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.gesture.labels import GESTURES
from tracking_nodes.core.gesture.pace import Pace
from tracking_nodes.core.stream.readings import Image, Scan, Transforms
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.wall import scanner
from tracking_nodes.sources.simulator.wall.scripts import gesture_trial, occlusion_trial
from tracking_nodes.sources.simulator.wall.stage import PLANE, Person, Stage
from tracking_nodes.sources.simulator.wall.wall import Wall

BOTH = ["/scan", "/image", "/camera_info"]
LEFT = gesture_trial("swipe_left", 0)


def feed(stage, topics, change=lambda topic, reading: reading, **given):
    """`change` may alter each reading, or drop it by returning None."""
    run = GestureRun(topics, given)
    for entry in Wall(stage).read(["/tf_static", *topics]):
        if reading := change(entry.topic.name, entry.decode(entry.topic.kind)):
            run.take(entry.topic.name, reading)
    run.finish()
    return run


def without_tf(topic, reading):
    return None if topic == "/tf_static" else reading


def told(run):
    return " | ".join(diagnostic.text for diagnostic in run.pipeline.capability.diagnostics())


def touching(run):
    """The ids in contact, each time that they change."""
    published = (result for result in run.results if result.published)
    ids = ["".join(h.id for h in one.present if h.state == "touching") for one in published]
    return [now for before, now in pairwise(ids) if now != before]


def holding(place, seconds, wait=1.0, **looks):
    person = Person(place[0], **looks)
    person.wait(wait)
    person.draw("hold", lambda share: place, seconds)
    person.lower()
    return Stage([person], seconds=person.time)


@pytest.mark.parametrize("name", GESTURES)
def test_each_gesture_is_recognised(name):
    assert all(recognised(gesture_trial(name, seed), [SCANNER])[SCANNER] for seed in range(3))
    assert recognised(gesture_trial(name, 3), [FUSED])[FUSED]


def test_the_camera_finishes_a_stroke_that_the_scanner_loses():
    found = recognised(gesture_trial("circle_cw", 2, shaded=True), [FUSED, SCANNER])
    assert found == {FUSED: True, SCANNER: False}


@pytest.mark.parametrize("sensors", [(True, False), (False, True), (True, True)])
def test_a_hidden_hand_keeps_its_id(sensors):
    assert kept(occlusion_trial(True, *sensors, seed=1), [FUSED])[FUSED]


def test_a_touch_is_placed_within_a_centimetre_in_the_scanners_frame():
    run = feed(holding((2.6, 0.9), 0.5, reach=0.01), ["/scan"])
    places = [hand.position for one in run.results for hand in one.present if hand.position]
    on_wall = scanner.MOUNTS["laser"].apply(np.median(places, axis=0))
    assert on_wall == pytest.approx((2.6, PLANE, 0.9), abs=0.005)
    assert touching(run) == ["1", ""]


def test_two_scanners_give_one_hand_and_see_round_a_shadow():
    assert touching(feed(LEFT, ["/scan", "/scan2"])) == ["1", ""]
    shaded = gesture_trial("circle_cw", 2, shaded=True)
    assert feed(shaded, ["/scan", "/scan2"]).gestures == ["circle_cw"]


def test_one_scan_that_misses_the_hand_does_not_end_the_touch():
    stage = holding((1.0, 1.5), 0.5)
    wall, empty = Wall(stage), next(Wall(Stage()).read(["/scan"])).decode(Scan)
    middle = wall.start + round((stage.people[0].contacts[0].start + 0.25) * 40) * 25_000_000

    def blink(topic, reading):
        return replace(empty, stamp=middle) if reading.stamp == middle else reading

    assert touching(feed(stage, ["/scan"], blink)) == ["1", ""]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ({}, "swipe_left"),
        ({"scan_heading": "up"}, "swipe_right"),
        ({"scan_heading": "right"}, "swipe_down"),
        ({"scan_faces": "screen"}, "swipe_right"),
    ],
)
def test_without_tf_the_parameters_say_how_the_scanner_hangs(given, name):
    assert feed(LEFT, ["/scan"], without_tf, **given).gestures == [name]


def test_tf_and_the_camera_set_right_a_scanner_that_is_aslant_and_reversed():
    run = GestureRun(BOTH)
    for entry in Wall(LEFT).read(["/tf_static", "/scan2", "/image", "/camera_info"]):
        run.take(entry.topic.name.rstrip("2"), entry.decode(entry.topic.kind))
    assert run.gestures == ["swipe_left"]


def test_scans_may_run_backwards_and_vary_in_length():
    def cheapen(topic, scan):
        if topic != "/scan":
            return scan
        count = 700 + scan.stamp // 25_000_000 % 40
        beams = np.linspace(len(scan.ranges) - 1, 0, count)
        ranges = scan.ranges[beams.round().astype(int)]
        step = scan.angle_increment * (beams[1] - beams[0])
        return replace(scan, ranges=ranges, angle_min=-scan.angle_min, angle_increment=step)

    assert feed(LEFT, ["/scan"], cheapen).gestures == ["swipe_left"]


def test_what_is_put_down_becomes_background():
    run = feed(holding((1.0, 1.5), 3.0), ["/scan"], absorb_after=1.0)
    seen = [one.stamp for one in run.results if any(hand.position for hand in one.present)]
    assert 1 < (seen[-1] - seen[0]) / 1e9 < 2


def test_a_hand_that_was_learned_as_background_is_forgotten():
    person = Person(1.0)
    person.draw("hold", lambda share: (1.0, 1.5), 1.0)
    person.wait(2.2)
    person.draw("click", lambda share: (1.0, 1.5), 0.2)
    person.lower()
    landed = Wall(Stage()).start + person.contacts[0].start * 1e9

    def late(topic, reading):
        return reading if reading.stamp > landed else None

    assert touching(feed(Stage([person], seconds=person.time), ["/scan"], late)) == ["1", ""]


def test_real_people_who_walk_make_no_gesture():
    with closing(open_source(real("bags/ros1_people_walking"))) as bag:
        run = run_alone(bag, ["/scan"])
    assert sum(result.published for result in run.results) == 1265
    assert run.gestures == []


@pytest.mark.parametrize(
    ("topic", "change", "text"),
    [
        ("/camera_info", lambda info: None, "image is not used: it has no calibration"),
        ("/image", lambda one: replace(one, pixels=one.pixels[:99]), "the image is 640x99"),
        ("/image", lambda one: replace(one, frame="other"), "other"),
        ("/image", lambda one: replace(one, stamp=one.stamp + 10**11), "add -100.0"),
        ("/scan2", lambda one: replace(one, frame="laser"), "both scanners are called laser"),
        ("/scan2", lambda one: replace(one, stamp=one.stamp - 10**10), "to scan2.offset"),
    ],
)
def test_a_sensor_that_cannot_be_used_is_named_and_the_scanner_carries_on(topic, change, text):
    topics = ["/scan", "/scan2"] if topic == "/scan2" else BOTH
    run = feed(LEFT, topics, lambda name, one: change(one) if name == topic else one)
    assert run.gestures == ["swipe_left"]
    assert text in told(run)


def test_a_mirrored_camera_at_the_wall_works_as_well():
    def flip(topic, one):
        return replace(one, pixels=cv2.flip(one.pixels, 1)) if isinstance(one, Image) else one

    shaded = gesture_trial("circle_cw", 2, shaded=True)
    assert feed(shaded, BOTH, flip, mirrored=True).gestures == ["circle_cw"]


def test_the_camera_works_alone_when_the_scanner_stops():
    stop = Wall(LEFT).start + 6 * 10**8
    run = feed(LEFT, BOTH, lambda name, one: None if name == "/scan" and one.stamp > stop else one)
    assert [result.frame for result in run.results if result.published][-1] == "camera_optical"


def test_a_level_scanner_on_a_robot_is_left_out():
    def level(topic, reading):
        edge = Edge("base_link", "laser", Pose())
        return Transforms(0, "", (edge,)) if topic == "/tf_static" else reading

    run = feed(LEFT, ["/scan"], level)
    assert not any(result.present for result in run.results)
    assert "TF says that laser is level" in told(run)


def test_a_scan_that_is_no_sweep_is_refused():
    with pytest.raises(DataError, match="0 ranges"):
        GestureRun(["/scan"]).take("/scan", Scan(1, "laser", np.zeros(0), 0, 0.01, 0, 0, 9))


def test_a_looping_recording_starts_again_once():
    run = GestureRun(["/scan", "/scan2"])
    for entry in [*Wall(LEFT).read(["/tf_static", *run.topics])] * 2:
        run.take(entry.topic.name, entry.decode(entry.topic.kind))
    assert run.gestures == ["swipe_left"] * 2
    assert run.pipeline.rewinds == 1


def test_under_load_pictures_are_skipped_and_scans_are_not():
    pipeline = GestureRun(BOTH[:2]).pipeline
    entries = list(Wall(Stage(seconds=0.21)).read(BOTH[:2]))
    for entry in entries:
        pipeline.add(entry.topic.name[1:], entry.decode(entry.topic.kind))
    steps = [(one.inputs.cause, one.inputs.trigger.stamp) for one in pipeline.steps(True)]
    scans = [("scan", one.time) for one in entries if one.topic.name == "/scan"]
    assert [step for step in steps if step[0] == "scan"] == scans
    assert [step for step in steps[1:] if step[0] == "image"] == [("image", entries[-1].time)]


def test_a_sensor_that_falls_behind_is_not_told_to_change_its_clock():
    pace = Pace()
    for stamp in (0, 10**8):
        pace.add("scan", stamp)
        pace.add("image", stamp)
        pace.require_in_step("image", "scan")
    pace.add("scan", 2 * 10**8)
    pace.add("image", 10**10)
    with pytest.raises(DataError, match=r"9\.80 s ahead of scan; they agreed before"):
        pace.require_in_step("image", "scan")
