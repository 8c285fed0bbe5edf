"""Rerun's layout for the outputs that a bag holds: scenes, pictures, plots and a log."""

from collections.abc import Mapping, Sequence
from typing import Any

from tracking_nodes.core.stream import readings
from tracking_nodes.replay.view.canvas import FRAMES, SERIES, TIMELINE
from tracking_nodes.replay.view.displays import SCORES, TRAIL
from tracking_nodes.replay.view.outputs import PICTURES, POSES, RecordedOutput
from tracking_nodes.replay.view.sdk import rr, rrb
from tracking_nodes.replay.view.survey import Scene

LOG, FIGURES = "log", "figures"
_PLOTTED = (readings.Imu, readings.Twist, readings.TwistStamped)
_FRAME_AXES = 0.15
"""Metres, so that the frames of one robot's sensors can be told apart."""


def layout(
    outputs: Sequence[RecordedOutput], scenes: Mapping[str, Scene], nodes: Sequence[str]
) -> Any:
    """`scenes` are by the root of their TF tree."""
    top: list[Any] = []
    if scenes:
        top.append(rrb.Tabs(*(_scene(root, scene) for root, scene in scenes.items())))
    if pictures := _pictures(outputs):
        top.append(rrb.Grid(*pictures))
    log = rrb.TextLogView(name="Diagnostics", origin=LOG)
    plots = _plots(outputs, nodes)
    bottom = rrb.Horizontal(rrb.Tabs(*plots), log) if plots else log
    return rrb.Blueprint(
        rrb.Vertical(rrb.Horizontal(*top), bottom, row_shares=[5, 2]) if top else bottom,
        rrb.BlueprintPanel(state="collapsed"),
        rrb.SelectionPanel(state="collapsed"),
        rrb.TimePanel(state="collapsed", timeline=TIMELINE),
    )


def picture_under(
    boxes: RecordedOutput, outputs: Sequence[RecordedOutput]
) -> RecordedOutput | None:
    """A node's boxes stand on its last image, which is the annotated one."""
    own = [one for one in outputs if one.node == boxes.node and one.kind is readings.Image]
    return own[-1] if own and boxes.kind is readings.Boxes else None


def _scene(root: str, scene: Scene) -> Any:
    so_far = rrb.VisibleTimeRanges(
        timeline=TIMELINE,
        start=rrb.TimeRangeBoundary.infinite(),
        end=rrb.TimeRangeBoundary.cursor_relative(),
    )
    frames = [rr.new_entity_path([FRAMES, frame]) for frame in scene.frames]
    trails = [f"{one.name}/{TRAIL}" for one in scene.outputs if one.kind in POSES]
    overrides: dict[Any, Any] = dict.fromkeys(trails, so_far)
    overrides |= dict.fromkeys(frames, rr.TransformAxes3D(_FRAME_AXES))
    return rrb.Spatial3DView(
        name=root,
        contents=[*(f"/{one.name}/**" for one in scene.outputs), *frames],
        spatial_information=rrb.SpatialInformation(root),
        background=(30, 32, 36),
        overrides=overrides,
    )


def _pictures(outputs: Sequence[RecordedOutput]) -> list[Any]:
    shown = {one: [one] for one in outputs if one.kind in PICTURES}
    for one in outputs:
        if one.kind is readings.Boxes:
            shown.setdefault(picture_under(one, outputs) or one, []).append(one)
    return [
        rrb.Spatial2DView(name=first.name, contents=[f"/{one.name}" for one in parts])
        for first, parts in shown.items()
    ]


def _plots(outputs: Sequence[RecordedOutput], nodes: Sequence[str]) -> list[Any]:
    groups = [SCORES] if any(one.kind is readings.Boxes for one in outputs) else []
    groups += [one.name for one in outputs if one.kind in _PLOTTED]
    return [
        *(
            rrb.StateTimelineView(name=one.name, origin=one.name)
            for one in outputs
            if one.kind is readings.Text
        ),
        *(
            rrb.TimeSeriesView(name=group.removeprefix(f"{FIGURES}/"), origin=f"{SERIES}/{group}")
            for group in [*groups, *(f"{FIGURES}/{node}" for node in nodes)]
        ),
    ]
