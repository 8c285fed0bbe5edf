import math

import numpy as np
import pytest
from support.laser import room, run

from tracking_nodes.benchmarks.laser.pose_coverage import true_coverage
from tracking_nodes.core.laser_slam.drift import Drift, carried
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph, GraphKeyframe, Uncertainty
from tracking_nodes.core.laser_slam.graph_drift import keyframe_covariances
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.sources.simulator.floor import floors
from tracking_nodes.sources.simulator.floor.floor import Floor

EDGE = np.diag([1e-4, 4e-4, 1e-4])


def sigma(step):
    return math.sqrt(step.pose.covariance[:2, :2].trace())


def test_an_error_of_the_heading_becomes_one_across_the_way():
    ahead = carried(np.diag([0, 0, 1e-4]), Planar(10, 0, 0))
    assert ahead[1] == pytest.approx([0, 0.01, 0.001])
    turned = carried(np.diag([0, 0, 1e-4]), Planar(10, 0, math.pi / 2))
    assert turned[0] == pytest.approx([0.01, 0, 0.001])


def square(origin):
    """A graph of four edges round a square, which ends where it began."""
    graph, step, pose = FloorGraph(), Planar(2, 0, math.pi / 2), origin
    for number in range(5):
        graph.add(GraphKeyframe(0, number, pose, None), pose)
        if number:
            graph.constraint(number - 1, number, step, Uncertainty((1, 1), np.zeros(2), 0), False)
        pose @= step
    return graph, step


@pytest.mark.parametrize("origin", [Planar(), Planar(4e5, 5e6, 1)])
def test_keyframes_gather_their_edges_until_a_loop_gives_a_shorter_way(origin):
    graph, step = square(origin)
    chained = [np.zeros((3, 3))]
    for _ in range(4):
        chained.append(carried(chained[-1], step) + EDGE)
    found = keyframe_covariances(graph.poses, graph.constraints, np.array([EDGE] * 4))
    assert found == pytest.approx(np.array(chained), abs=1e-9)

    graph.constraint(0, 4, Planar(), Uncertainty((1, 1), np.zeros(2), 0), loop=True)
    found = keyframe_covariances(graph.poses, graph.constraints, np.array([EDGE] * 5))
    assert found[[1, 4]] == pytest.approx(np.array([EDGE, EDGE]) / 2, abs=1e-9)
    assert found[3] == pytest.approx(carried(EDGE, step.inverse()), abs=1e-9)

    graph.constraints["kept"][-1] = False
    found = keyframe_covariances(graph.poses, graph.constraints, np.array([EDGE] * 5))
    assert found == pytest.approx(np.array(chained), abs=1e-9)


def test_a_covered_scanner_leaves_no_drift_once_it_sees_the_same_walls():
    clear = TrackedScan(0, Planar(), None, 1e4 * np.eye(3), wheeled=False, key=False)
    covered = clear._replace(stamp=2 * SECOND, information=np.zeros((3, 3)))
    drift = Drift(clear)
    drift.extend(covered)
    assert drift.at(covered).trace() > 1
    drift.extend(again := clear._replace(stamp=3 * SECOND))
    assert not drift.at(again).any()


@pytest.mark.parametrize("algorithm", ["graph", "particles"])
@pytest.mark.parametrize("tour", [floors.office, floors.corridor])
def test_the_bound_holds_and_shrinks_where_a_loop_closes(tour, algorithm):
    floor = Floor("floor", tour())
    _, steps = run(floor, algorithm=algorithm)
    truth = floor.poses([step.tracked.stamp for step in steps])
    covered, ratio = true_coverage([step.pose for step in steps], truth)
    assert covered > 0.9
    assert 1 < ratio < 5
    largest = max(map(sigma, steps))
    assert largest > 3 * sigma(steps[1])
    assert (sigma(steps[-1]) < 0.6 * largest) == (tour is floors.office)


def test_a_noisier_scanner_gives_a_wider_covariance():
    clean, noisy = (sigma(run(room(noise=noise))[1][-1]) for noise in (0.005, 0.03))
    assert noisy > 2 * clean
