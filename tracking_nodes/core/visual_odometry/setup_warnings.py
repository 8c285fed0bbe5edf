"""Warnings about a camera set-up that works, but perhaps not as its user thinks."""

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.geometry.body import Body, not_optical
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.timeline import PATIENCE
from tracking_nodes.core.visual_odometry.run import WHEELS


def setup_warnings(
    inputs: SyncedInputs, tree: TransformTree, body: Body, scale: str
) -> list[Diagnostic]:
    camera, texts = inputs.trigger.frame, {}
    if body.root != camera and (text := not_optical(camera, inputs.transforms[body.root, camera])):
        texts["frame"] = text
    if scale == WHEELS and tree.gap(body.root, inputs.trigger.stamp) > PATIENCE * SECOND:
        texts["wheels"] = f"{body.owner} -> {body.root} has stopped, so the scale may drift"
    return [Diagnostic(Level.WARN, subject, text) for subject, text in texts.items()]
