"""Runs a made-up floor with a post on it through `fusion`, so that its kernels are compiled."""

import numpy as np

from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.box_fit import fit_box
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.fusion.legs import find_bodies
from tracking_nodes.core.fusion.usual_sizes import completions
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.lidar import projective_icp
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import CameraInfo, Cloud, Image
from tracking_nodes.core.vision import two_view


def warm_up(fusion: Capability[Fused]) -> None:
    """The post rides along with a robot that drives, so that it is checked as a mover."""
    rows = np.zeros(4000, [(name, "f4") for name in ("x", "y", "z", "time")])
    rows["x"], rows["y"], rows["z"] = np.random.default_rng(0).uniform(-5, 5, (3, len(rows)))
    rows["z"][100:], rows["time"][-1] = -1, 0.01
    rows["x"][:100], rows["y"][:100] = 3, 0
    k = np.array([[9, 0, 9], [0, 9, 9], [0, 0, 1.0]])
    readings = {
        "image": Image(0, "camera", np.zeros((18, 18), np.uint8)),
        "camera_info": CameraInfo(0, "camera", 18, 18, k, "", np.zeros(0), k, k),
    }
    fusion.tree.add(Edge("lidar", "camera", Pose(rotation=(-0.5, 0.5, -0.5, 0.5))))
    for second in (0, 1):
        fusion.tree.add(Edge("odom", "lidar", Pose((second, 0, 0)), second * SECOND, static=False))
    for stamp in (0, SECOND // 10):
        fused = fusion.process(SyncedInputs(Cloud(stamp, "lidar", rows), readings))
    assert fused.registration is not None
    fused.registration.depth()
    find_bodies(np.column_stack([rows["x"], rows["y"]]))
    outline, size = np.ones((2, 4)), (1.0, 1.0, 1.0)
    options, _ = completions(outline, np.ones(5), None, size)
    footprint.distances(fit_box(outline, options[0], None, size, None), outline)
    footprint.corners(options, 0.0, 1.0)
    projective_icp.warm_up()
    two_view.warm_up()
