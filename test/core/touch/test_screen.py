from dataclasses import replace

import numpy as np
import pytest
from support.touch import SCREEN, UNIT_CORNERS, corners_held, hand, held, lifted, slide, stamped

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.gesture.labels import SEEN
from tracking_nodes.core.touch.corners import CornerFinder
from tracking_nodes.core.touch.screen import Screen


def calibrate(readings):
    finder = CornerFinder()
    for hands in readings:
        finder.add(hands)
    finder.finish()
    return finder.screen()


@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize("degrees", [0, 45, 90, 200])
def test_the_scanner_may_be_anywhere_and_either_way_up(flip, degrees):
    def seen(x, y):
        point = complex(3 * x + 0.2, flip * (1.7 * y + 0.3)) * np.exp(1j * np.radians(degrees))
        return point.real, point.imag

    screen = Screen("laser", tuple(seen(*corner) for corner in UNIT_CORNERS))
    assert screen.size == pytest.approx((3, 1.7))
    for place in ((0.1, 0.8), (1, 0), (-0.2, 1.5)):
        assert screen.locate(seen(*place)) == pytest.approx(place, abs=1e-5)


def test_a_keystone_has_its_centre_where_the_diagonals_cross_and_nothing_past_its_horizon():
    screen = Screen("laser", ((-1.2, 12), (1.2, 12), (1, 10), (-1, 10)))
    assert screen.locate((0, 10 + 2 / 2.2)) == pytest.approx((0.5, 0.5), abs=1e-5)
    assert screen.locate((0, -5)) is None


def test_corners_are_averaged_past_noise_a_sliding_start_and_outliers():
    random, scans = np.random.default_rng(0), []
    for corner in UNIT_CORNERS:
        places = corner + random.normal(0, 0.01, (40, 2)) / (3, 1.7)
        places[::10] += 0.3
        scans += (
            slide(np.add(corner, 0.08), corner, 8) + [[hand(*one)] for one in places] + lifted()
        )
    found = calibrate(stamped(scans))
    assert np.linalg.norm(np.subtract(found.corners, SCREEN.corners), axis=1).max() < 0.006


def test_only_the_first_four_held_touches_count():
    scans = held(0.5, 0.5, 4) + lifted() + slide((0.2, 0.2), (0.8, 0.8), 60) + lifted()
    scans += corners_held([(0, 0), (0.01, 0), (1, 0), (1, 1), (0, 1), (0.5, 0.5)])
    cable = hand(0.3, 1.1, "cable")
    found = calibrate(stamped([[*hands, cable] for hands in scans]))
    assert np.array(found.corners) == pytest.approx(np.array(SCREEN.corners))


def test_a_recording_may_end_on_the_last_corner():
    assert calibrate(stamped(corners_held()[:-3])).size == pytest.approx((3, 1.7))


@pytest.mark.parametrize(
    ("places", "cause"),
    [
        ([(0, 0), (1, 0), (1, 1)], "found 3 of 4 held touches"),
        ([(0, 0), (1, 0), (0, 1), (1, 1)], "two corners are swapped"),
        ([(0, 0), (1, 0), (0.3, 0.3), (0, 1)], "bottom right corner lies between"),
        ([(0, 0), (0, 1), (0.3, 0.3), (1, 0)], "bottom right corner lies between"),
        ([(0, 0), (1, 0), (1, 1), (0, 0.01)], "top left and bottom left corners are only 0.02 m"),
        ([(0, 0), (1, 0), (0.7, 1), (0, 1)], "corner is (62|118) degrees"),
        ([(0, 0), (1, 0), (1, 1), (0, 0.7)], "left and right sides are 1.19 and 1.70 m"),
        ([(0, 0), (0.3, 0), (0.6, 0), (1, 0)], "these corners are no screen"),
    ],
)
def test_implausible_corners_are_refused_with_the_reason(places, cause):
    with pytest.raises(DataError, match=cause):
        calibrate(stamped(corners_held(places)))


def test_taps_a_camera_alone_and_a_change_of_frame_are_named():
    with pytest.raises(DataError, match=r"0 of 4 .*4 passed over: the touch was too short"):
        calibrate(stamped(corners_held(scans=5)))
    with pytest.raises(DataError, match="needs a scanner"):
        calibrate(stamped([[replace(hand(0, 0, label=SEEN), position=None)]]))
    scans = corners_held()
    with pytest.raises(DataError, match="from frame 'laser' to 'other'"):
        calibrate(stamped(scans[:66]) + stamped(scans[66:], 66, "other"))
