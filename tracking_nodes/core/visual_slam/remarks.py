"""Warnings about a camera set-up that works, but perhaps not as its user thinks."""

from tracking_nodes.core.geometry.body import Body, not_optical
from tracking_nodes.core.health import Finding, Level
from tracking_nodes.core.stream.inputs import Bundle
from tracking_nodes.core.visual_slam.rig import Rig
from tracking_nodes.core.visual_slam.run import WHEELS


def remarks(bundle: Bundle, body: Body, rig: Rig, scale: str, has_wheels: bool) -> list[Finding]:
    camera, texts = bundle.trigger.frame, {}
    if body.root != camera and (text := not_optical(camera, bundle.transforms[body.root, camera])):
        texts["frame"] = text
    if rig.notice:
        texts["calibration"] = rig.notice
    if scale == WHEELS and not has_wheels:
        texts["wheels"] = f"{body.owner} -> {body.root} has stopped, so the scale may drift"
    return [Finding(Level.WARN, subject, text) for subject, text in texts.items()]
