"""`foxglove.json`: a Foxglove layout for the topics that a result bag holds."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tracking_nodes.core.stream import readings
from tracking_nodes.replay.results_folder import FOXGLOVE
from tracking_nodes.replay.view.outputs import (
    DIAGNOSTICS,
    IN_SPACE,
    PICTURES,
    RecordedOutput,
    open_result_bag,
    recorded_outputs,
)

_PLOTTED: dict[type[readings.Reading], tuple[str, ...]] = {
    readings.Boxes: ("detections[0].results[0].hypothesis.score",),
    readings.Imu: tuple(f"orientation.{axis}" for axis in "xyzw"),
    readings.Twist: ("linear.x", "angular.z"),
    readings.TwistStamped: ("twist.linear.x", "twist.angular.z"),
}
"""Fields, in Foxglove's message path syntax."""
_SHOWN_AS: dict[type[readings.Reading], dict[str, str]] = {
    readings.Cloud: {"colorField": "z", "colorMode": "colormap", "colorMap": "turbo"},
    readings.Path: {"type": "line"},
}
_NOT_DRAWN = (readings.Boxes3D, readings.Odometry)
"""Foxglove's 3D panel has no display for their messages."""

Panels = dict[str, dict[str, Any]]
"""Settings by id. An id is the panel's type, `!`, and any name."""


def write_foxglove_layout(folder: Path, declared: Mapping[str, Sequence[str]]) -> None:
    with open_result_bag(folder) as bag:
        outputs = recorded_outputs(bag, declared)
    columns = [one for one in (_scene(outputs), _images(outputs), _figures(outputs)) if one]
    layout = {
        "configById": {name: panel for column in columns for name, panel in column.items()},
        "globalVariables": {},
        "userNodes": {},
        "playbackConfig": {"speed": 1},
        "layout": _split([_split(list(column), "column") for column in columns], "row"),
    }
    (folder / FOXGLOVE).write_text(json.dumps(layout, indent=2) + "\n", encoding="utf-8")


def _scene(outputs: Sequence[RecordedOutput]) -> Panels:
    topics = {
        one.topic: {"visible": True, **_SHOWN_AS.get(one.kind, {})}
        for one in outputs
        if one.kind in IN_SPACE and one.kind not in _NOT_DRAWN
    }
    if not any(one.kind in IN_SPACE for one in outputs):
        return {}
    # A robot's frames lie so close together that their names hide one another.
    scene = {"transforms": {"showLabel": False}}
    return {
        "3D!scene": {"topics": topics, "layers": {}, "followMode": "follow-none", "scene": scene}
    }


def _images(outputs: Sequence[RecordedOutput]) -> Panels:
    return {
        f"Image!{index}": {"imageMode": {"imageTopic": one.topic}}
        for index, one in enumerate(outputs)
        if one.kind in PICTURES and one.kind is not readings.Depth
    }


def _figures(outputs: Sequence[RecordedOutput]) -> Panels:
    plotted = [f"{one.topic}.{path}" for one in outputs for path in _PLOTTED.get(one.kind, ())]
    states = [f"{one.topic}.data" for one in outputs if one.kind is readings.Text]
    panels: Panels = {
        name: {
            "paths": [
                {"value": path, "enabled": True, "timestampMethod": "receiveTime"} for path in paths
            ],
            "isSynced": True,
        }
        for name, paths in (("Plot!figures", plotted), ("StateTransitions!states", states))
        if paths
    }
    if plotted:
        panels["Plot!figures"]["legendDisplay"] = "top"
    panels["DiagnosticSummary!nodes"] = {
        "topicToRender": DIAGNOSTICS,
        "minLevel": 0,
        "pinnedIds": [],
        "hardwareIdFilter": "",
        "sortByLevel": True,
    }
    return panels


def _split(parts: Sequence[Any], direction: str) -> Any:
    """Equal shares, as the binary tree that Foxglove stores."""
    if len(parts) == 1:
        return parts[0]
    return {
        "direction": direction,
        "first": parts[0],
        "second": _split(parts[1:], direction),
        "splitPercentage": round(100 / len(parts), 1),
    }
