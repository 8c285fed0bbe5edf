"""Optional partners, wanted transforms, events and refused steps. Times are in milliseconds."""

import pytest
from support.probe import Follower, Rig, odometry

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading

MS = 1_000_000


def rig(*connected, **values):
    pipeline = Pipeline(Rig, values)
    for name in connected:
        pipeline.connect(name, f"/{name}")
    send(pipeline, camera_info=0)
    return pipeline


def send(pipeline, **times):
    """The time of each step that follows, with the optional inputs and transforms that it got."""
    for name, time in times.items():
        pipeline.add(name, Reading(time * MS, "camera"))
    return [
        (
            inputs.trigger.stamp // MS,
            *sorted({*inputs.readings} - {"camera_info"}),
            *inputs.transforms,
        )
        for inputs in (step.inputs for step in pipeline.steps())
    ]


def said(pipeline):
    return " | ".join(diagnostic.text for diagnostic in pipeline.input_diagnostics())


def move(pipeline, time):
    pipeline.capability.tree.add(Edge("odom", "camera", Pose(), time * MS, static=False))


@pytest.mark.parametrize("name", ["depth", "right_info"])
def test_a_connected_input_is_awaited_before_its_first_message(name):
    pipeline = rig(name)
    assert pipeline.capability.topics == {name: f"/{name}"}
    assert send(pipeline, image=1000) == []
    assert send(pipeline, **{name: 1000}) == [(1000, name)]


@pytest.mark.parametrize("name", ["depth", "right_info"])
def test_one_that_never_speaks_costs_no_frame_and_delays_only_the_start(name):
    pipeline = rig(name)
    counts = [len(send(pipeline, image=time)) for time in range(1000, 2000, 100)]
    assert counts == [0, 0, 0, 0, 0, 0, 7, 1, 1, 1]
    assert f"most steps go without {name}: nothing has arrived on {name}" in said(pipeline)


def test_one_that_falls_silent_is_named_and_awaited_again_when_it_returns():
    pipeline = rig("depth")
    for time in range(1000, 2000, 100):
        send(pipeline, image=time, depth=time)
    steps = [send(pipeline, image=time) for time in range(2000, 4000, 100)]
    assert steps[-1] == [(3900,)]
    assert "nothing has arrived on depth for 2.0 s" in said(pipeline)
    send(pipeline, depth=3900)
    for time in range(4000, 5200, 100):
        assert send(pipeline, image=time) + send(pipeline, depth=time) == [(time, "depth")]
    assert (said(pipeline), pipeline.summary()["dropped"]) == ("", 0)


@pytest.mark.parametrize(
    ("skew", "cause"), [(40, "match_tolerance"), (-900, "max_wait"), (10**7, "the clocks differ")]
)
def test_a_skewed_optional_partner_is_left_out_and_named(skew, cause):
    pipeline = rig("depth")
    for time in range(1000, 3000, 100):
        steps = send(pipeline, image=time, depth=time + skew)
    assert steps == [(2900,)]
    assert cause in said(pipeline)


def test_an_ignored_input_is_neither_awaited_nor_missed():
    pipeline = rig("depth", ignore=["depth"])
    for time in range(1000, 2000, 100):
        assert send(pipeline, image=time) == [(time,)]
    assert said(pipeline) == ""


def test_a_wanted_transform_is_awaited_only_while_it_is_merely_late():
    pipeline, frames = rig(fixed_frame="odom"), ("odom", "camera")
    assert send(pipeline, image=1000) == [(1000,)]
    move(pipeline, 1050)
    assert send(pipeline, image=1100) == []
    move(pipeline, 1150)
    assert send(pipeline) == [(1100, frames)]
    assert send(pipeline, image=1200) == []
    assert send(pipeline, image=1500) == []
    assert send(pipeline, image=1800) == [(1200,)]
    tree = pipeline.capability.tree
    assert tree.ancestry("camera") == ["camera", "odom"]
    assert (tree.newest("camera"), tree.newest("odom")) == (1150 * MS, None)


def test_a_refused_step_is_dropped_and_the_others_are_kept():
    pipeline = rig(bad_frames=[0, 2])
    for time in (1, 2, 3, 4):
        pipeline.add("image", Reading(time, "camera"))
    with pytest.raises(DataError):
        next(pipeline.steps())
    errors = []
    assert [step.inputs.trigger.stamp for step in pipeline.steps(refused=errors.append)] == [2, 4]
    assert (len(errors), pipeline.summary()["dropped"]) == (1, 2)


def test_a_thousand_events_survive_skipped_triggers():
    pipeline = Pipeline(Follower, {})
    for stamp in range(1, 1001):
        pipeline.add("keyframe", Reading(stamp, ""))
        pipeline.add("odometry", odometry(stamp))
    assert "keyframe is losing its oldest messages" in said(pipeline)
    synchronised = [step.inputs for step in pipeline.steps(newest_only=True)]
    assert [one.stamp for b in synchronised for one in b.readings["keyframe"]] == list(
        range(1, 1001)
    )
    assert [inputs.real_time for inputs in synchronised] == [True, True]
