"""A projector's dots, and odometry on TF that is a filter's and not the wheels'."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.lidar_depth import sweeps, with_depth
from support.slam import BASE, Trip, ahead, altered, drive, film, seconds

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge

LONG = drive(ahead, 5)


def speed(trip):
    first, last = trip.poses[0], trip.poses[-1]
    return first.pose.distance(last.pose)[0] / (seconds(last.stamp) - seconds(first.stamp))


def test_dots_that_move_with_the_camera_do_not_hold_it_still():
    dots = np.float32(np.random.default_rng(0).random((240, 320)) < 0.01)
    dots = 500 * cv2.GaussianBlur(dots, (0, 0), 0.8)
    pairs = film(LONG, "stereo")
    assert "projector" not in Trip().play(pairs[:30]).said()
    for topic, shift in (("/image", 0), ("/right/image", -9)):

        def lit(image, pattern=np.roll(dots, shift, 1)):  # noqa: B008
            return replace(image, pixels=np.uint8(np.fmin(0.6 * image.pixels + pattern, 255)))

        pairs = altered(pairs, topic, lit)
    trip = Trip().play(pairs)
    assert speed(trip) == pytest.approx(0.5, rel=0.05)
    assert "switch the emitter off" in trip.said()


def filtered(drift):
    """The wheels' edge gives way to that of a filter that has had no odometry yet."""

    def change(transforms):
        pose = Pose(np.multiply(drift, seconds(transforms.stamp)).tolist())
        return replace(transforms, edges=(Edge("odom", BASE, pose, transforms.stamp, False),))

    return altered(film(LONG, "wheels"), "/tf", change, -1)


@pytest.mark.parametrize("drift", [(0, 0, 0), (-0.02, 0.04, 0)], ids=["still", "IMU drift"])
def test_a_filters_edge_gives_no_scale_and_is_named(drift):
    trip = Trip().play(filtered(drift))
    assert not trip.poses
    assert "a filter that fuses vo/odom" in trip.said()


def test_a_lidar_then_gives_the_scale():
    trip = Trip().play(with_depth(filtered((0, 0, 0)), sweeps(LONG)))
    assert trip.odometry.figures()["scale"] == "lidar"
    assert speed(trip) == pytest.approx(0.5, rel=0.05)
