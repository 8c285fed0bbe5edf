import numpy as np
import pytest

from tracking_nodes.benchmarks.attitude import vision as vision
from tracking_nodes.core.visual_odometry import track_local_map


@pytest.fixture(scope="module")
def drive():
    simulation = vision.jerky(4)
    film = vision.thinned(vision.film_of(simulation), 0.5)
    return simulation, film, vision.ride(film, "no IMU")


def test_a_gyro_spares_fast_turns_the_search_by_descriptors(drive, monkeypatch):
    simulation, film, _ = drive
    searches, match = [], track_local_map.match
    monkeypatch.setattr(
        track_local_map, "match", lambda *given: searches.append(1) or match(*given)
    )
    aided = vision.ride(film, "right")
    with_gyro = len(searches)
    vision.ride(film, "no IMU")
    assert 4 * with_gyro < len(searches) - with_gyro
    assert (aided.gyro, len(aided.poses)) == ("used", aided.frames)
    assert max(vision.last_miss(simulation, aided.poses)) < 0.02


@pytest.mark.parametrize(("mount", "state"), [("upside down", "refuted"), ("missing", "unused")])
def test_a_wrong_or_missing_mount_changes_nothing(drive, mount, state):
    _, film, alone = drive
    ride = vision.ride(film, mount)
    assert ride.gyro == state
    assert np.array_equal(*([one.pose.matrix for one in run.poses] for run in (ride, alone)))
