"""One node on one sensor, run only for what it says about the rig."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.errors import DataError, ExpectedError, InternalError, TransformError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict
from tracking_nodes.storage.calibration_file import feed_calibrations

_MOST_LOST = 0.25
"""The share of steps that may be refused. Sound rigs lose some until all topics have begun."""
_LOOK = SECOND // 2
"""Between two looks at the verdicts, for faults that end before the recording does."""
_LASTING = 6
"""Looks, so 3 s, from which a sensor that froze or wheels that slipped are the rig's fault."""
_CAUSES = (
    (Aspect.STAMPS, ("stamps", "stamped", "data's stamp", "the stamp of")),
    (Aspect.CALIBRATION, ("calibrat", "baseline", "camerainfo", "_info", "registered")),
    (Aspect.MOUNT, ("transform", "frame", "mount", "tf ")),
    (Aspect.UNITS, ("rad/s", "metres", "unit")),
)
"""The row of a refusal, by the first of these that its text has a word of."""


class Judge:
    def __init__(self, node: str, values: Mapping[str, Any], topics: Mapping[str, str]) -> None:
        """`topics` are by input name, the trigger's first. Empty ones are left out."""
        self.node, self.sensor = node, next(iter(topics.values()))
        self.pipeline: Pipeline[Any] = Pipeline(registry.capability(node), values)
        capability = self.pipeline.capability
        capability.thorough = True
        self.pipeline.reset()
        feed_calibrations(self.pipeline)
        self.inputs: dict[Input[Any], str] = {}
        """Those that the source feeds, with their topics."""
        for one in capability.INPUTS:
            if topics.get(one.name) and one.name not in capability.topics:
                self.pipeline.connect(one.name, topics[one.name])
                self.inputs[one] = topics[one.name]
        self._refusals: Counter[str] = Counter()
        self._faults: dict[str, list[Verdict]] = {}
        self._obstacle, self._looked = "", 0

    def add(self, topic: str, reading: Reading) -> None:
        for one, name in self.inputs.items():
            if name == topic and not self.pipeline.capability.ignores(one.name):
                self.pipeline.add(one.name, reading)

    def step(self, time: int, final: bool = False) -> None:
        for _ in self.pipeline.steps(final=final, refused=self._refused):
            pass
        # The last readings lack their partners only because the data ends.
        if obstacle := self.pipeline.matcher.obstacle:
            self._obstacle = self._obstacle or obstacle if final else obstacle
        if time >= self._looked + _LOOK:
            self._looked = time
            for one in self.pipeline.verdicts():
                if (one.aspect, one.state) == (Aspect.MOTION, State.WRONG):
                    self._faults.setdefault(one.sensor, []).append(one)

    def finish(self, time: int) -> None:
        self.step(time, final=True)
        self.pipeline.finish()

    def topic(self, sensor: str) -> str:
        """For a verdict's `sensor`."""
        topics = {one.name: name for one, name in self.inputs.items()}
        return sensor if sensor == ODOMETRY else topics.get(sensor, self.sensor)

    def verdicts(self) -> list[Verdict]:
        """The node's, and its lasting faults of motion even if those have ended."""
        found = self.pipeline.verdicts()
        for faults in (one for one in self._faults.values() if len(one) >= _LASTING):
            text = f"for {len(faults) * _LOOK / SECOND:.0f} s, {faults[-1].text}"
            found.append(faults[-1]._replace(text=text))
        return found

    def refusals(self) -> list[Verdict]:
        """If it could not use many of its readings, or went without a part of its camera."""
        found, matcher = [], self.pipeline.matcher
        lost, total, cause = self._lost()
        if cause and lost > _MOST_LOST * total:
            text = f"{self.node} could not use {lost} of {total} readings: {cause}"
            words = cause.lower()
            aspect = next((it for it, keys in _CAUSES if any(k in words for k in keys)), None)
            parts = {"depth": "depth" in words, "right": "right" in words or "baseline" in words}
            sensor = next((name for name, named in parts.items() if named), matcher.trigger.name)
            found.append(Verdict(sensor, aspect or Aspect.RATE, State.WRONG, text))
        for channel in matcher.heeded(Role.MATCHED):
            if channel.shortfall and self._is_part(channel.spec):
                text = f"most images go without it: {channel.shortfall}"
                found.append(Verdict(channel.spec.name, Aspect.STAMPS, State.WRONG, text))
        return found

    def notes(self) -> list[str]:
        """Its other warnings. It publishes nothing here, so those about its own TF are left out."""
        own = self.pipeline.capability.diagnostics()
        texts = [one.in_replay or one.text for one in own if one.level and one.subject != "tf"]
        lost, total, cause = self._lost()
        if self._refusals and lost <= _MOST_LOST * total:
            texts.append(f"it could not use {lost} of {total} readings: {cause}")
        return [f"{self.node} on {self.sensor}: {text}" for text in texts]

    def camera_parts(self) -> list[str]:
        """The topics that have to keep the stamps of its sensor."""
        return [name for one, name in self.inputs.items() if self._is_part(one)]

    @staticmethod
    def _is_part(one: Input[Any]) -> bool:
        return one.name in ("depth", "right")

    def _lost(self) -> tuple[int, int, str]:
        """How many readings of how many, and the main cause."""
        summary = self.pipeline.summary()
        lost, refused = int(summary["dropped"]), self._refusals.total()
        cause = self._refusals.most_common(1)[0][0] if refused else ""
        cause = cause if 2 * refused >= lost else self._obstacle or cause
        return lost, lost + int(summary["frames"]), cause

    def _refused(self, error: ExpectedError) -> None:
        if not isinstance(error, DataError | TransformError | InternalError):
            raise error
        self._refusals[str(error)] += 1
