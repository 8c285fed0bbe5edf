"""The table of a finished check: from its streams, its nodes, and what no node could run on."""

from collections.abc import Iterator
from contextlib import suppress

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.rig_check.stream_check import FEWEST, other_clocks
from tracking_nodes.core.rig_check.table import CuredVerdict, Row, merge
from tracking_nodes.core.stream.readings import (
    Cloud,
    Depth,
    Image,
    Imu,
    Scan,
)
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict
from tracking_nodes.replay.check.cures import Cures
from tracking_nodes.replay.check.runner import RigCheck
from tracking_nodes.replay.check.sensors import NODES
from tracking_nodes.replay.check.survey import tf_topics
from tracking_nodes.sources.bags.bag import Bag

_STREAM = Aspect.RATE, Aspect.GAPS, Aspect.STAMPS
_PLACED = Aspect.MOUNT, Aspect.TIME_OFFSET
_ASPECTS = {
    Scan: (Aspect.UNITS, *_PLACED, Aspect.MOTION),
    Cloud: (Aspect.UNITS, *_PLACED),
    Image: (*_PLACED, Aspect.CALIBRATION, Aspect.MOTION),
    Depth: (Aspect.UNITS,),
    Imu: (Aspect.UNITS, *_PLACED),
}
_OF_RIGHT = Aspect.UNITS, Aspect.MOUNT, Aspect.CALIBRATION
_OF_ODOMETRY = Aspect.UNITS, Aspect.CALIBRATION, Aspect.MOTION
_SPOILT = "it takes messages with sound stamps"
_DRIVE = "drive straight ahead, then turn on the spot"


def rows_of(check: RigCheck) -> list[Row]:
    return merge(_verdicts(check), _unknown(check))


def _verdicts(check: RigCheck) -> Iterator[CuredVerdict]:
    cures = Cures(check.judges, check.streams, check.infos)
    streams = [it for one in check.streams.values() for it in one.verdicts(check.start, check.end)]
    yield from map(CuredVerdict, streams)
    lags = {name: lag for name, one in check.streams.items() if (lag := one.lag) is not None}
    clocks = other_clocks(lags)
    yield from (CuredVerdict(one, cures.clock(one, clocks)) for one in clocks)
    yield from map(CuredVerdict, setup := [*_unmounted(check), *_uncalibrated(check)])
    named = {one.sensor for one in streams + clocks + setup if one.state is State.WRONG}
    for judge in check.judges:
        # A node's refusal adds nothing where a fault of what it reads has its row already.
        explained = named & {ODOMETRY, judge.sensor, *judge.camera_parts()}
        refusals = [
            one
            for one in judge.refusals()
            if not explained or one.aspect in (Aspect.CALIBRATION, Aspect.UNITS)
        ]
        for verdict in judge.verdicts() + refusals:
            on_topic = verdict._replace(sensor=judge.topic(verdict.sensor))
            if verdict.state is State.WRONG and check.streams[judge.sensor].count < FEWEST:
                text = f"too few messages came to confirm that {verdict.text}"
                yield CuredVerdict(Verdict(*on_topic[:2], State.UNOBSERVED, text))
            else:
                yield CuredVerdict(on_topic, cures.of(judge, verdict))


def _unmounted(check: RigCheck) -> Iterator[Verdict]:
    """A lone sensor without odometry is taken for the robot, and needs no mount."""
    parts = {name for one in check.rig.cameras for name in (one.depth, one.right)}
    sensors = [one for name, one in check.rig.sensors.items() if name not in parts]
    roots = []
    for known in check.rig.frames:
        with suppress(TransformError):
            roots += check.tree.ancestry(known)[1:][-1:]
    root = check.survey.odometry[1] if check.survey.odometry else next(iter(roots), "")
    for topic, _, frame in sensors if root else ():
        if frame == "":
            text, cure = "its messages have no frame_id", "set one in its driver"
        elif frame and not check.tree.joins(frame, root):
            text = f"TF does not join its frame {frame} to {root}"
            cure = "add its mount to the URDF or the mounts file"
        else:
            continue
        yield Verdict(topic, Aspect.MOUNT, State.WRONG, text, cure)


def _uncalibrated(check: RigCheck) -> Iterator[Verdict]:
    """A video or a few pictures cannot be blamed for coming without a calibration."""
    source, judged = check.source, {one.sensor for one in check.judges}
    could = isinstance(source, Bag) or bool(tf_topics(source))
    cure = f"calibrate it, and publish the result or set {NODES[Image]}.camera_info.file"
    for camera in (one for one in check.rig.cameras if one.image not in judged):
        if could and check.streams[camera.image].count >= FEWEST:
            text = "it has no camera_info"
            yield Verdict(camera.image, Aspect.CALIBRATION, State.WRONG, text, cure)
        else:
            text = f"the source has none: set {NODES[Image]}.camera_info.file"
            yield Verdict(camera.image, Aspect.CALIBRATION, State.UNOBSERVED, text)


def _unknown(check: RigCheck) -> dict[str, dict[Aspect, str]]:
    """The rows that each sensor has, with what to say if there is no verdict."""
    rights = {one.right for one in check.rig.cameras}
    unknown = {}
    for name, (_, kind, _) in check.rig.sensors.items():
        aspects = _OF_RIGHT if name in rights else _ASPECTS[kind]
        unknown[name] = {one: _why_unknown(check, name, one) for one in (*_STREAM, *aspects)}
    if ODOMETRY in check.streams:
        compared = any(one.node in (NODES[Scan], NODES[Image]) for one in check.judges)
        text = _DRIVE if compared else "it takes a scanner or a camera to compare it with"
        unknown[ODOMETRY] = dict.fromkeys(_STREAM, _SPOILT) | dict.fromkeys(_OF_ODOMETRY, text)
    return unknown


def _why_unknown(check: RigCheck, name: str, aspect: Aspect) -> str:
    judges = [one for one in check.judges if name in one.inputs.values()]
    if aspect in _STREAM or not check.streams[name].count:
        return _SPOILT
    if not judges and check.rig.sensors[name].kind is Depth:
        return "it takes a calibrated camera that it is registered to"
    if not judges:
        return "it takes a calibration"
    if not any(one.pipeline.summary()["frames"] for one in judges):
        return f"{judges[0].node} could use none of its readings"
    if ODOMETRY not in check.streams:
        return "there is no odometry on TF to compare it with"
    return _DRIVE if aspect is Aspect.MOTION else f"{judges[0].node} has no evidence on it"
