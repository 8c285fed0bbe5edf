"""LiDAR depth corrects a stereo pair whose disparities are all off by as much."""

from dataclasses import replace

import numpy as np
import pytest
from support.lidar_depth import stretched, sweeps, with_depth
from support.slam import BASE, Trip, ahead, altered, drive, film

from tracking_nodes.benchmarks.slam.disparity import score_offsets
from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.sources.simulator.simulation import Simulation

AHEAD = drive(ahead, 3)


def played(pixels, depths):
    def shifted(image):
        return replace(image, pixels=np.roll(image.pixels, -pixels, axis=1))

    pairs = altered(film(AHEAD, "stereo"), "/right/image", shifted)
    trip = Trip().play(with_depth(pairs, depths, 0.05))
    scale = compare(trip.path(), Simulation(AHEAD).truth(BASE), with_scale=True).scale
    return scale, [one.text for one in trip.odometry.verdicts() if "disparities" in one.text]


@pytest.mark.parametrize("pixels", [-1, 1])
def test_an_offset_is_taken_out_and_named(pixels):
    assert abs(played(pixels, [])[0] - 1) > 0.06
    scale, (said,) = played(pixels, sweeps(AHEAD))
    assert scale == pytest.approx(1, abs=0.02)
    assert f"{pixels:+.1f} px" in said


@pytest.mark.parametrize("wrong", [False, True], ids=["sound", "LiDAR depth that fits nothing"])
def test_a_sound_pair_is_left_alone(wrong):
    factors = np.linspace(0.4, 1.6, 320) if wrong else 1
    assert played(0, [stretched(one, factors) for one in sweeps(AHEAD)]) == played(0, [])


def test_the_benchmark_scores_each_offset_with_the_lidar_and_without():
    scores = score_offsets(Simulation(drive(ahead, 1.5)), lambda share: None)
    alone, aided = ([pair[side].scale_error for pair in scores.values()] for side in (0, 1))
    assert list(scores) == [0, -1, 1] and alone[1] > 0.06 and alone[2] < -0.06
    assert aided == pytest.approx([0, 0, 0], abs=0.03)
