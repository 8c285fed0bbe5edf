import math

import numpy as np
import pytest
from support.flat_target import CAMERA, RIG

from tracking_nodes.benchmarks.target.ground_draws import draw_cuts
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Detection, Image
from tracking_nodes.core.target.locator import TargetLocator
from tracking_nodes.core.target.parameters import LocatorParameters
from tracking_nodes.sources.data_sets.data_set import LINK_FROM_OPTICAL

INFO = RIG.calibration(CAMERA, 0)


def camera_at(x, height=1.2, pitch=0.2):
    return Pose.from_rpy((x, 0, height), (0, pitch, 0.1)) @ LINK_FROM_OPTICAL


def locate(locator, camera, place, stamp=1, above=40):
    """The box reaches `above` pixels up from the place, and the rest of 40 down."""
    x, y = Lens(INFO, False).project(camera.inverse().apply(np.array([place])))[0] + 0.5
    boxes = Boxes(stamp, CAMERA, (Detection(Box(x - 10, y - above, 20, 40)),))
    readings = {"image": Image(stamp, CAMERA, np.zeros((240, 320), np.uint8)), "camera_info": INFO}
    locator.tree.add(Edge("odom", CAMERA, camera))
    return locator.process(SyncedInputs(boxes, readings, {("odom", CAMERA): camera}))


@pytest.mark.parametrize(("shape", "above"), [("standing", 40), ("lying", 20)])
def test_a_still_thing_stays_still_and_gets_surer_as_the_robot_nears(shape, above):
    locator = TargetLocator(LocatorParameters(shape=shape, ground_height=0.2))
    errors = []
    for step in range(20):
        estimate = locate(
            locator, camera_at(0.15 * step), (6, 1, 0.2), step * 10**8, above
        ).estimate
        assert estimate.pose.translation == pytest.approx((6, 1, 0.2), abs=1e-3)
        assert np.linalg.eigvalsh(estimate.covariance).min() > 0
        errors.append(math.sqrt(estimate.covariance[0, 0]))
    assert errors[0] > 2 * errors[-1] > 0.1


@pytest.mark.parametrize(
    ("camera", "place", "reason"),
    [
        (camera_at(0), (80, 0, 0), "too near the horizon"),
        (camera_at(0), (5, 0, 2), "or above it"),
        (camera_at(0), (1.1, 0.1, 0), "cut by the image's edge"),
        (camera_at(0, height=0), (5, 0, -1), "set ground_height"),
    ],
)
def test_a_bearing_that_gives_no_range_is_withheld(camera, place, reason):
    located = locate(TargetLocator(LocatorParameters(shape="standing")), camera, place)
    assert located.estimate is None and reason in located.withheld


@pytest.mark.parametrize(("height", "distance"), [(0.5, 2), (30, 300)])
def test_the_covariance_matches_2000_draws(height, distance):
    spread = draw_cuts(height, distance, 0.3, 0.02)
    assert spread.stated == pytest.approx(spread.drawn, rel=0.06)
    assert 0.93 < spread.within < 0.97
