from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support.probe import Follower, Rig, calibration, odometry, own_edge
from support.scenes import PERIOD, START, write_bag

from tracking_nodes import registry
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.stream.outputs import Output, tf_output
from tracking_nodes.core.stream.readings import Image, Odometry, Payload
from tracking_nodes.replay import runner
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.settings import gather
from tracking_nodes.sources.open_source import open_source

STAMPS = [START + index * PERIOD for index in range(4)]
IMAGES = [("/image", Image(stamp, "camera", np.zeros((4, 4), np.uint8))) for stamp in STAMPS]
CAMERA = [("/camera_info", replace(calibration(), stamp=START)), *IMAGES]


class Kept(Results):
    def __init__(self, folder, capability):
        super().__init__(folder, capability)
        self.synchronised = []

    def add(self, step):
        self.synchronised.append(step.inputs)

    def finish(self):
        self.capability.calls.append("results")


def unless_mute(make):
    return lambda step: () if step.capability.parameters.mute else make(step.inputs.trigger.stamp)


class SendingRig(Rig):
    OUTPUTS = (
        Output("rig/odom", Odometry, unless_mute(odometry)),
        Output(
            "rig/keyframe", Payload, unless_mute(lambda stamp: Payload(stamp, "camera", b"new"))
        ),
        tf_output(unless_mute(lambda stamp: [own_edge(stamp)]), ""),
    )


@pytest.fixture
def replay(monkeypatch, tmp_path_factory):
    kinds = {"follower": Follower, "rig": SendingRig}
    monkeypatch.setattr(registry, "CAPABILITIES", kinds)
    monkeypatch.setattr(registry, "capability", kinds.get)
    monkeypatch.setattr(registry, "results", lambda name: Kept)

    def run(readings, nodes, *assignments):
        folder = run.folder = tmp_path_factory.mktemp("replay")
        values = gather(runner.specs_of(nodes.split()), None, assignments)
        with closing(open_source(write_bag(folder / "in", readings))) as source:
            return runner.Replay(source, values).run(folder, lambda share: True)

    return run


def test_outputs_feed_the_next_node_and_beat_recorded_ones(replay):
    recorded = [("/rig/odom", odometry(START + 1)), ("/rig/keyframe", Payload(START, "", b"old"))]
    outcome = replay(CAMERA + recorded, "follower tf_tree rig")
    rig, follower = outcome.results["rig"], outcome.results["follower"]
    assert [inputs.trigger.stamp for inputs in follower.synchronised] == STAMPS
    for inputs in follower.synchronised:
        (keyframe,) = inputs.readings["keyframe"]
        assert (keyframe.stamp, keyframe.data) == (inputs.trigger.stamp, b"new")
        assert (list(inputs.transforms), inputs.real_time) == ([("odom", "base")], False)
    assert rig.capability.tree.newest("base") is None
    assert rig.capability.calls == [*4 * ["step"], "finish", "results", "close"]
    assert outcome.sections["tf_tree"].tables["Parent of each frame"] == {"base": "odom"}
    with closing(open_source(replay.folder / "bag")) as bag:
        assert [one.count for one in bag.topics.values() if one.kind] == [4, 4, 4]


def test_a_consumer_runs_alone_on_a_recording_or_names_its_producer(replay):
    recorded = [("/rig/odom", odometry(START + 1)), ("/rig/keyframe", Payload(START, "", b"old"))]
    (inputs,) = replay(recorded, "follower").results["follower"].synchronised
    assert inputs.readings["keyframe"][0].data == b"old"
    with pytest.raises(ParameterError, match="add rig to --nodes"):
        replay([*CAMERA, ("/odom", odometry(START))], "follower")


def test_a_silent_producer_keeps_its_results(replay):
    outcome = replay(CAMERA, "rig follower", "rig.mute:=true")
    assert [figures["frames"] for figures in outcome.summary.values()] == [4, 0]
    assert outcome.notes == [
        "follower: had nothing to work on, because rig gave no output on /rig/odom"
    ]


def test_bad_data_is_skipped_but_a_bad_parameter_ends_the_replay(replay):
    outcome = replay(CAMERA, "rig", "rig.bad_frames:=[0, 2]")
    assert outcome.notes == ["rig: skipped 2 of its readings: this frame is bad"]
    assert (outcome.summary["rig"]["frames"], outcome.summary["rig"]["dropped"]) == (2, 2)
    with pytest.raises(DataError, match="rig could use no reading: this frame is bad"):
        replay(CAMERA, "rig follower", "rig.bad_frames:=[0, 1, 2, 3]")
    with pytest.raises(ParameterError, match="this frame is bad"):
        replay(CAMERA, "rig", "rig.bad_frames:=[2]", "rig.blame:=parameter")


def test_latched_repeated_and_filed_calibrations_give_the_same_synchronised(replay, tmp_path):
    (tmp_path / "c.yaml").write_text(
        "{image_width: 4, image_height: 4, distortion_coefficients: {data: [0, 0, 0, 0, 0]},"
        " camera_matrix: {data: [500, 0, 2, 0, 500, 2, 0, 0, 1]}}"
    )
    repeated = [("/camera_info", replace(calibration(), stamp=stamp + 1)) for stamp in STAMPS]
    file = f"rig.camera_info.file:={tmp_path / 'c.yaml'}"
    other = ("/camera_info", replace(calibration(9), stamp=START))
    for readings, *more in (
        [CAMERA],
        [IMAGES + repeated],
        [IMAGES, file],
        [[*IMAGES, other], file],
    ):
        synchronised = replay(readings, "rig", *more).results["rig"].synchronised
        assert [inputs.trigger.stamp for inputs in synchronised] == STAMPS
        for inputs in synchronised:
            info = replace(inputs.readings["camera_info"], stamp=0, frame="camera")
            np.testing.assert_equal(vars(info), vars(calibration()))
