"""Runs a made-up floor and wall through `dense_map`, so that its kernels are compiled."""

from typing import Any

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.map_capability import MapCapability, final_views
from tracking_nodes.core.stream.readings import CameraInfo, Cloud, Depth, Image


def warm_up(mapper: MapCapability[Any, Any]) -> None:
    for stamp in (0, SECOND, 2 * SECOND):
        mapper.tree.add(Edge("odom", "sensor", Pose(), stamp, static=False))
    k = np.array([[40, 0, 20], [0, 40, 20], [0, 0, 1.0]])
    camera = {
        "image": Image(0, "sensor", np.zeros((40, 40), np.uint8)),
        "camera_info": CameraInfo(0, "", 40, 40, k, "", np.zeros(0), np.eye(3), k @ np.eye(3, 4)),
    }
    fields = np.random.default_rng(0).uniform((-1, -1, 1, 0), (1, 1, 1.1, 0.1), (500, 4))
    points = unstructured_to_structured(fields, names=["x", "y", "z", "time"])
    transforms = {("odom", "sensor"): Pose(), ("sensor", "sensor"): Pose()}
    for reading in (
        Depth(0, "sensor", np.ones((40, 40), np.float32)),
        Cloud(2 * SECOND, "sensor", points),
    ):
        mapper.process(SyncedInputs(reading, camera, transforms))
    mapper.finish()
    final_views(mapper)
