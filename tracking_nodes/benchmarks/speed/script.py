"""What a user of the Python API would write: read a bag, and call `update` for each reading.

Its arguments are the node, the bag, the inputs and the parameters as JSON. It prints the CPU
milliseconds of a call, without the first, in which kernels are loaded.
"""

import json
import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.source import Source

_AHEAD = 2
"""Stamps that are read ahead, so that TF covers the whole of a sweep."""


def main(node: str, bag: str, inputs: str, values: str) -> None:
    topics = {one.name: f"/{one.topic}" for one in registry.capability(node).INPUTS}
    names, parameters = {topics[name]: name for name in inputs.split()}, json.loads(values)
    trigger, seconds = inputs.split()[0], []
    with open_source(bag) as source:
        if names.pop("/camera_info", None):
            parameters["camera"] = next(source.readings(["/camera_info"]))[1]
        with registry.load(registry.CAPABILITIES[node].api)(**parameters) as stepper:
            given: dict[str, Any] = {}
            for readings in _by_stamp(source, names, stepper):
                given |= readings
                if trigger in given:
                    began = time.process_time()
                    stepper.update(**(_as_update(**given) if node == "loop_closure" else given))
                    seconds.append(time.process_time() - began)
                    given = {}
            if hasattr(stepper, "finish"):
                began = time.process_time()
                stepper.finish()
                seconds[-1] += time.process_time() - began
    print(1000 * sum(seconds[1:]) / len(seconds[1:]))


def _by_stamp(source: Source, names: Mapping[str, str], stepper: Any) -> Iterator[dict[str, Any]]:
    """The readings of each stamp, by input. Transforms go straight to `stepper`."""
    waiting: dict[int, dict[str, Any]] = {}
    for topic, reading in source.readings({*names, "/tf", "/tf_static"} & source.topics.keys()):
        if isinstance(reading, Transforms):
            stepper.add_transforms(reading)
            continue
        waiting.setdefault(reading.stamp, {})[names[topic]] = reading
        if len(waiting) > _AHEAD:
            yield waiting.pop(min(waiting))
    yield from waiting.values()


def _as_update(odometry: Any, keyframe: Any = None) -> dict[str, Any]:
    """`LoopClosure` takes what `VisualOdometry.update` returns, not readings."""
    update = registry.load(".api.slam:OdometryUpdate")
    keyframes = (keyframe,) if keyframe else ()
    return {"odometry": update(0.0, "tracking", odometry=odometry, keyframes=keyframes)}


if __name__ == "__main__":
    main(*sys.argv[1:])
