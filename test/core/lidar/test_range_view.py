import numpy as np
import pytest

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.range_view import (
    ON_SURFACE,
    SEEN_THROUGH,
    UNKNOWN,
    RangeView,
    SensorModel,
)
from tracking_nodes.sources.simulator.lidar import Spinning

BEAMS = Spinning(16, -15, 15, 1800).beams().reshape(-1, 3).astype(np.float32)


def verdicts(view, *places):
    return view.compare(np.array(places, np.float32), np.eye(4), 0.1).tolist()


def test_a_lidar_sees_through_what_lies_between_its_beams_and_before_its_returns():
    view = RangeView.of(10 * BEAMS, SensorModel.lidar(20.0), Pose((100, 0, 0)).matrix)
    found = verdicts(view, (95, 0, 0), (100, 10, 0), (112, 0, 0), (105, 0, 3), (np.nan, 0, 0))
    assert found == [SEEN_THROUGH, ON_SURFACE, UNKNOWN, UNKNOWN, UNKNOWN]


@pytest.mark.parametrize("side", [-1, 1])
def test_a_thin_thing_spares_its_neighbours_across_the_seam(side):
    post = (BEAMS[:, 0] > 0) & (abs(BEAMS[:, 1] - side * 0.004) < 0.002)
    points = BEAMS * np.where(post, 5, 10).astype(np.float32)[:, None]
    view = RangeView.of(points, SensorModel.lidar(20.0), np.eye(4))
    assert verdicts(view, (5, -side * 0.01, 0), (5, -side * 0.2, 0)) == [ON_SURFACE, SEEN_THROUGH]


def test_a_camera_knows_only_its_own_view():
    x, y = np.mgrid[-1:1:0.02, -1:1:0.02].reshape(2, -1)
    wall = np.column_stack([x, y, np.full_like(x, 2)]).astype(np.float32)
    view = RangeView.of(wall, SensorModel(False, 0.012, 2, 0.002, 5.0), np.eye(4))
    found = verdicts(view, (0, 0, 1), (0.5, 0, 2.05), (0, 0, -1), (0.9, 0, 1), (0, 0, 0))
    assert found == [SEEN_THROUGH, ON_SURFACE, UNKNOWN, UNKNOWN, UNKNOWN]


@pytest.mark.parametrize("spherical", [False, True])
def test_an_empty_view_knows_nothing(spherical):
    model = SensorModel.lidar(20.0)._replace(spherical=spherical)
    assert verdicts(RangeView.of(BEAMS[:0], model, np.eye(4)), (1, 0, 1)) == [UNKNOWN]
