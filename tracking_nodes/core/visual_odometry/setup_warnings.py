"""Warnings about a camera set-up that works, but perhaps not as its user thinks."""

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.geometry.body import Body, not_optical
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.vision.rectification import Rig
from tracking_nodes.core.visual_odometry.run import WHEELS


def warnings(
    inputs: SyncedInputs, body: Body, rig: Rig, scale: str, has_wheels: bool
) -> list[Diagnostic]:
    camera, texts = inputs.trigger.frame, {}
    if body.root != camera and (text := not_optical(camera, inputs.transforms[body.root, camera])):
        texts["frame"] = text
    if rig.notice:
        texts["calibration"] = rig.notice
    if scale == WHEELS and not has_wheels:
        texts["wheels"] = f"{body.owner} -> {body.root} has stopped, so the scale may drift"
    return [Diagnostic(Level.WARN, subject, text) for subject, text in texts.items()]
