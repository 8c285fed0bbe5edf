"""Runs a node on a recording, and notes when each verdict on the rig first comes."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from tracking_nodes import registry
from tracking_nodes.benchmarks.faults.recording import TF, InputRecording
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.core.verdicts import Aspect, State, Verdict, withholds


@dataclass
class VerdictTimes:
    named: list[tuple[int, Verdict]] = field(default_factory=list)
    """Each kind of fault, with the stamp at which it was first named."""
    corrected: list[tuple[int, Verdict]] = field(default_factory=list)
    """The same for a time offset that the node allows for, and that is too usual to be a fault."""
    final: list[Verdict] = field(default_factory=list)
    steps: int = 0
    withheld: int = 0
    refusal: tuple[int, str] | None = None
    """The stamp and the cause of the first step that was refused."""
    pose: Pose | None = None
    """The last that the node sent."""


def watch(
    recording: InputRecording, thorough: bool = False, until: Collection[tuple[str, Aspect]] = ()
) -> VerdictTimes:
    """With `thorough`, the final verdicts are those that `check` would give.

    It ends early once a fault of a sensor and an aspect in `until` has been named.
    """
    pipeline: Pipeline[Any] = Pipeline(registry.capability(recording.node), recording.values)
    pipeline.capability.thorough = thorough
    pipeline.reset()
    for name in {name for name, _ in recording.rows} - {TF}:
        pipeline.connect(name, name)
    posed = [one for one in pipeline.capability.OUTPUTS if one.estimates_pose]
    watched, known, stamp = VerdictTimes(), set(), 0

    def refused(error: ExpectedError) -> None:
        watched.refusal = watched.refusal or (stamp, str(error))

    with closing(pipeline):
        for name, reading in recording.rows:
            if any(one[:2] in until for _, one in watched.named):
                break
            if isinstance(reading, Transforms):
                pipeline.capability.tree.add(reading.edges[0])
            else:
                stamp = reading.stamp
                pipeline.add(name, reading)
            for step in pipeline.steps(refused=refused):
                verdicts = pipeline.verdicts()
                watched.steps += 1
                for sent in (it for output in posed for it in step.output(output)):
                    watched.pose = getattr(sent, "pose", watched.pose)
                watched.withheld += withholds(verdicts)
                for one in verdicts:
                    wrong, key = one.state is State.WRONG, one[:3]
                    allowed_for = one.parameter and pipeline.capability.figures().get("time_offset")
                    if (wrong or allowed_for) and key not in known:
                        known.add(key)
                        found = watched.named if wrong else watched.corrected
                        found.append((step.inputs.trigger.stamp, one))
        if thorough:
            pipeline.finish()
        watched.final = pipeline.verdicts()
    return watched
