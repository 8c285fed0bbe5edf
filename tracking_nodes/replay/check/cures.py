"""Turns a verdict's cure into what to paste, for every node that reads the sensor."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tracking_nodes.core.rig_check.pastes import CALIBRATION, PARAMETER, Paste, mount_pastes
from tracking_nodes.core.rig_check.stream_check import StreamCheck
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import CameraInfo, Reading
from tracking_nodes.core.verdicts import Aspect, State, Verdict
from tracking_nodes.replay.check.judge import Judge
from tracking_nodes.storage.calibration_file import calibration_content


class Cures:
    def __init__(
        self,
        judges: Sequence[Judge],
        streams: Mapping[str, StreamCheck],
        infos: Mapping[str, Reading],
    ) -> None:
        """`infos` has the last reading of each calibration's topic."""
        self._judges, self._streams, self._infos = judges, streams, infos
        self._cameras = {part: one.sensor for one in judges for part in one.camera_parts()}

    def of(self, judge: Judge, verdict: Verdict) -> tuple[Paste, ...]:
        if verdict.state is not State.WRONG:
            return ()
        pastes = list(mount_pastes(verdict.mount)) if verdict.mount else []
        if verdict.parameter:
            name, value = verdict.parameter
            owner, _, setting = name.partition(".")
            topic = judge.topic(owner if setting else verdict.sensor)
            if setting == "offset":
                pastes += self._offset(topic, float(value) - judge.pipeline.values[name])
            elif setting:
                named = {
                    f"{one.node}.{it}.{setting}": value
                    for one, it in self._readers([topic])
                    if f"{it}.{setting}" in one.pipeline.values
                }
                pastes += self._parameters(topic, named)
            else:
                pastes += self._parameters(topic, {f"{judge.node}.{name}": value})
        elif verdict.aspect is Aspect.STAMPS and judge.topic(verdict.sensor) in self._cameras:
            pastes += self._match(judge.topic(verdict.sensor))
        return (*pastes, *self._calibration(judge, verdict))

    def clock(self, verdict: Verdict, all_wrong: Sequence[Verdict]) -> tuple[Paste, ...]:
        """For a stream on another clock. A camera's cure covers its parts."""
        if (camera := self._cameras.get(verdict.sensor)) is None:
            return self._offset(verdict.sensor, verdict.size or 0)
        return () if any(one.sensor == camera for one in all_wrong) else self._match(verdict.sensor)

    def _match(self, part: str) -> tuple[Paste, ...]:
        offset = self._streams[part].offset_to(self._streams[self._cameras[part]])
        return self._offset(part, offset / SECOND) if offset else ()

    def _offset(self, topic: str, seconds: float) -> tuple[Paste, ...]:
        """A camera's depth and right image move with it, or they would match it no longer."""
        parts = [part for part, camera in self._cameras.items() if camera == topic]
        named = {
            f"{one.node}.{it}.offset": round(one.pipeline.values[f"{it}.offset"] + seconds, 3)
            for one, it in self._readers([topic, *parts])
        }
        return self._parameters(topic, named)

    def _readers(self, topics: Sequence[str]) -> list[tuple[Judge, str]]:
        return [
            (judge, one.name)
            for judge in self._judges
            for one, name in judge.inputs.items()
            if name in topics
        ]

    def _parameters(self, topic: str, named: Mapping[str, Any]) -> tuple[Paste, ...]:
        """A parameter holds for all sensors of a kind, so one of several has to be chosen."""
        words = [word for name, value in named.items() for word in ("-p", f"{name}:={value}")]
        for judge in self._judges:
            rivals = {one.sensor for one in self._judges if one.node == judge.node}
            if len(rivals) > 1 and topic in (judge.sensor, *judge.camera_parts()):
                chosen = next(one for one, name in judge.inputs.items() if name == judge.sensor)
                words += ["-r", f"{chosen.topic}:={judge.sensor}"]
                break
        where = "for `check` and `replay`; a node takes the part after its name"
        return (Paste(PARAMETER, where, shlex.join(words)),) if named else ()

    def _calibration(self, judge: Judge, verdict: Verdict) -> tuple[Paste, ...]:
        """The node has scaled K to the image, or the motion has shown the true baseline."""
        beside = (one for one in judge.inputs if one.beside == verdict.sensor)
        if not (one := next(beside, None)) or not verdict.size:
            return ()
        info = judge.pipeline.adjusted(one.name, self._infos[judge.inputs[one]])
        assert isinstance(info, CameraInfo)
        if verdict.aspect is Aspect.UNITS and info.p[0, 3]:
            info = replace(info, p=info.p * np.array([1, 1, 1, verdict.size]))
        elif verdict.aspect is not Aspect.CALIBRATION:
            return ()
        lines = (f"{key}: {_flow(value)}" for key, value in calibration_content(info).items())
        where = f"as the driver's calibration file, or as `{judge.node}.{one.name}.file`"
        return (Paste(CALIBRATION, where, "\n".join(lines)),)


def _flow(value: object) -> str:
    """YAML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(np.format_float_positional(one, 8, trim='0') for one in value)}]"
    return value if isinstance(value, str) and value.isidentifier() else repr(value)
