"""A camera that stands still does less work, and notices when it moves again."""

import numpy as np
from support.slam import Trip, ahead, drive, film

from tracking_nodes.core.vision import klt
from tracking_nodes.core.visual_odometry.keyframe import decode

LATE = drive(lambda time: ahead(max(time - 3.5, 0)), 4.5, movers=False)


def test_it_needs_no_flow_and_no_new_features_until_it_moves(monkeypatch):
    flows, follow = [], klt.follow
    monkeypatch.setattr(klt, "follow", lambda *given: flows.append(1) or follow(*given))
    trip = Trip().play(film(LATE, "rgbd"))
    assert len(trip.poses) == 46 and len(flows) == 1 + 10
    sent = [decode(k.data).keyframe_pose for one in trip.estimates for k in one.keyframes]
    first, *repeats, moved = (one for one in sent if one.query)
    assert [one.stamp - first.stamp for one in repeats] == [10**9, 2 * 10**9]
    assert all(
        np.array_equal(one.view.features.pixels, first.view.features.pixels) for one in repeats
    )
    assert not np.array_equal(moved.view.features.pixels, first.view.features.pixels)
    true = LATE.path(0).inverse() @ LATE.path(4.5)
    assert max(trip.poses[-1].pose.distance(true)) < 0.01
