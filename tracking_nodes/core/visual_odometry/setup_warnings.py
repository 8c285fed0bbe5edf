"""Warnings about a camera set-up that works, but perhaps not as its user thinks."""

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.geometry.body import not_optical
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.visual_odometry.camera_mount import CameraMount
from tracking_nodes.core.visual_odometry.run import WHEELS


def setup_warnings(inputs: SyncedInputs, mount: CameraMount, scale: str) -> list[Diagnostic]:
    camera, (body, _, wheels), texts = inputs.trigger.frame, mount, {}
    if body.root != camera and (text := not_optical(camera, inputs.transforms[body.root, camera])):
        texts["frame"] = text
    if scale == WHEELS and wheels is None:
        texts["wheels"] = f"{body.owner} -> {body.root} has stopped, so the scale may drift"
    return [Diagnostic(Level.WARN, subject, text) for subject, text in texts.items()]
