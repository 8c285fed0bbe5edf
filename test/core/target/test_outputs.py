import numpy as np
from support.flat_target import Studio, facing

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import PoseEstimate
from tracking_nodes.core.target.display import PoseTrail

PLAIN = np.full((64, 64, 4), (30, 30, 160, 255), np.uint8)


def test_the_targets_edge_can_be_switched_off():
    on, off = (
        Studio(PLAIN, size=0.4, publish_tf=switch).locate(facing((0, 0, 1.2), (20, 10)))
        for switch in (True, False)
    )
    assert str(on.edge) == "odom -> target"
    assert off.estimate and not off.edge


def test_the_path_keeps_only_its_latest_poses():
    trail = PoseTrail()
    for second in range(600):
        trail.add(PoseEstimate(second * SECOND, "odom", Pose(), np.eye(6)))
    assert (trail.path().stamps // SECOND).tolist() == list(range(100, 600))
