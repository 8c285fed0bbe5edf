import numpy as np
import pytest
from support.laser import centres, value_at

from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.oriented_scan import oriented_scan_of
from tracking_nodes.core.laser_slam.particles import Particles
from tracking_nodes.core.laser_slam.planar import Planar

SIDE = np.arange(-1, 2, 0.04)
CORNER = np.concatenate([[(2, y) for y in SIDE], [(x, 2) for x in SIDE[::-1]]])


def seen(points=CORNER):
    return oriented_scan_of(points, (0.0, 0.0), np.zeros((0, 2)), 0.03)


def test_it_grows_in_every_direction_and_keeps_what_it_had():
    grids = Grids(0.05)
    grids.insert(seen(), (0.02, 0.02, 0))
    walls = centres(grids.picture(), 100)
    for pose in ((-40, 3, 1), (5, -30, 2), (25, 25, 3)):
        grids.insert(seen(), pose)
    grid = grids.picture()
    assert all(value_at(grid, x, y) == 100 for x, y in walls)
    assert value_at(grid, *Planar(-40, 3, 1).apply(np.array([1, 1]))) == 0
    assert value_at(grid, -20, 0) == -1


def test_what_has_gone_is_cleared():
    grids = Grids(0.05)
    grids.insert(seen(CORNER / 2), (0.02, 0.02, 0))
    assert value_at(grids.picture(), 1.02, 0.02) == 100
    for _ in range(6):
        grids.insert(seen(), (0.02, 0.02, 0))
    assert value_at(grids.picture(), 1.02, 0.02) == 0


def test_particles_share_a_map_until_they_change_it():
    grids = Grids(0.05, 3)
    grids.insert(seen(), (0, 0, 0), which=1)
    parent = grids.picture(1).cells
    grids.resample(np.array([1, 1, 2]))
    grids.insert(seen(), (0.3, 0, 0.5), which=0)
    assert np.array_equal(grids.picture(1).cells, parent)
    assert (grids.picture(0).cells == 100).sum() > 1.5 * (parent == 100).sum()
    assert (grids.picture(2).cells == -1).all()


def test_a_batch_matches_each_particle_to_its_own_map():
    grids, poses = Grids(0.05, 2), np.array([(0.0, 0.0, 0.0), (0.113, -0.071, 0.04)])
    for which, pose in enumerate(poses):
        grids.insert(seen(), pose, which)
    matches = grids.match(seen().surfaces, np.full((2, 3), 0.03), (1.0, 1.0), 0.3)
    assert matches.poses == pytest.approx(poses, abs=0.003)
    assert matches.scores.min() > 0.95


def test_particles_that_fit_replace_those_that_do_not():
    grids, particles = Grids.of_surfaces([(Planar(), seen())]), Particles(10, Planar())
    assert particles.resample(10) is None
    particles.poses[:8] = 9, 9, 0
    particles.weigh(grids, seen().surfaces, (0.1, 0.1), 0.2)
    assert set(particles.resample(10)) == {8, 9}


def test_a_lone_return_counts_only_once_it_is_seen_again():
    grids, edge = Grids(0.05), seen(np.array([(1.02, 1.02)]))
    grids.insert(seen(), (0, 0, 0))
    values = []
    for _ in range(3):
        grids.insert(edge, (0, 0, 0))
        values.append(value_at(grids.picture(), 1.02, 1.02))
    assert values == [0, 0, 100]
