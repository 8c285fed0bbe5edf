"""Warnings about a camera set-up that works, but perhaps not as its user thinks."""

from tracking_nodes.core.geometry.body import Body
from tracking_nodes.core.health import Finding, Level
from tracking_nodes.core.stream.inputs import Bundle
from tracking_nodes.core.visual_slam.rig import Rig
from tracking_nodes.core.visual_slam.run import WHEELS


def remarks(bundle: Bundle, body: Body, rig: Rig, scale: str, has_wheels: bool) -> list[Finding]:
    camera, texts = bundle.trigger.frame, {}
    looks_up = bundle.transforms[body.root, camera].rotation_matrix[2, 2] > 0.7
    if body.root != camera and looks_up and "optical" not in camera:
        texts["frame"] = (
            f"{camera} does not look like an optical frame: its z axis points up, not ahead; "
            "unless the camera does look up, stamp the images with its optical frame"
        )
    if rig.notice:
        texts["calibration"] = rig.notice
    if scale == WHEELS and not has_wheels:
        texts["wheels"] = f"{body.owner} -> {body.root} has stopped, so the scale may drift"
    return [Finding(Level.WARN, subject, text) for subject, text in texts.items()]
