import pickle

import numpy as np
import pytest

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.estimation.pose_graph import Constraints, optimise
from tracking_nodes.core.geometry.matrices import from_vector, inverse, scaled

ODOMETRY, LOOP, BREAK = (0.01, 0.002, 0.005), (0.02, 0.004, 0.01), (1e4, 1e3, 1e3)
FAR_OFF = from_vector(np.array([30, -20, 10, 2.0, -1.5, 1.5]))


class Drive:
    """Laps of a 150 m circle, measured with noise and a steady error in heading."""

    def __init__(self, nodes=151, degrees=15.0, growth=1.0, breaks=(), seed=0):
        self.random, self.rows = np.random.default_rng(seed), []
        self.truth = np.array(
            [
                from_vector(np.array([24 * np.sin(a), -24 * np.cos(a), np.sin(2 * a), 0, 0, a]))
                for a in np.arange(nodes) * 2 * np.pi / 150
            ]
        )
        self.units = growth ** (np.arange(nodes) / 150)
        for node in breaks if growth != 1 else ():
            self.units[node:] *= 3
        poses = [self.truth[0]]
        bias = from_vector(np.array([0, 0, 0, 0, 0, np.radians(degrees) / 150]))
        for node in range(1, nodes):
            if node in breaks:
                self.rows.append((node - 1, node, FAR_OFF, BREAK, 0.0, False))
            else:
                self.rows.append((node - 1, node, self.measure(node - 1, node, ODOMETRY) @ bias))
                self.rows[-1] += (ODOMETRY, 0.0, False)
            poses.append(poses[-1] @ self.rows[-1][2])
        self.poses, self.fixed = np.array(poses), np.arange(nodes) == 0

    def measure(self, first, second, sigmas):
        exact = scaled(inverse(self.truth[first]) @ self.truth[second], 1 / self.units[first])
        return exact @ from_vector(self.random.normal(size=6) * np.repeat(sigmas[:2], 3))

    def close(self, *seconds):
        for second in seconds:
            first = second % 150
            log_scale = np.log(self.units[second] / self.units[first])
            self.rows.append(
                (first, second, self.measure(first, second, LOOP), LOOP, log_scale, True)
            )
        return self

    def mistake(self, first, second):
        self.rows.append((first, second, np.eye(4), LOOP, 0.0, True))
        return self

    @property
    def constraints(self):
        return Constraints(*map(np.array, zip(*self.rows, strict=True)))

    def solve(self):
        return optimise(self.poses, self.constraints, self.fixed, with_scale=self.units[-1] != 1)

    def errors(self, poses):
        return np.linalg.norm((poses - self.truth)[:, :3, 3], axis=1)


def assert_mistakes_change_nothing(drive, *mistakes):
    clean = drive.solve()
    for first, second in mistakes:
        drive.mistake(first, second)
    solution = drive.solve()
    assert solution.kept.tolist() == [True] * len(clean.kept) + [False] * len(mistakes)
    assert solution.poses == pytest.approx(clean.poses, abs=1e-6)
    assert solution.scales == pytest.approx(clean.scales)
    return solution


@pytest.mark.parametrize("seed", range(3))
def test_a_single_true_loop_closes_despite_drift(seed):
    drive = Drive(seed=seed).close(150)
    solution = pickle.loads(pickle.dumps(drive.solve()))
    assert drive.errors(drive.poses)[-1] > 4.5
    assert solution.kept.all() and (solution.scales == 1).all()
    assert drive.errors(solution.poses)[-1] < 0.15 and drive.errors(solution.poses).max() < 1.5
    assert (solution.poses[0] == drive.poses[0]).all()


@pytest.mark.parametrize("growth", [1.0, 1.3])
@pytest.mark.parametrize(
    ("loops", "mistake"),
    [
        ((), (10, 85)),
        ((), (20, 50)),
        ((150,), (40, 115)),
        ((150,), (30, 152)),
        ((150, 155, 160), (5, 156)),
        (range(150, 180), (60, 100)),
    ],
)
def test_a_wrong_loop_leaves_the_map_as_without_it(loops, mistake, growth):
    assert_mistakes_change_nothing(Drive(180, growth=growth).close(*loops), mistake)


def test_two_loops_that_contradict_each_other_wait_for_a_third():
    drive = Drive(180).close(150).mistake(8, 152)
    assert drive.solve().kept[-2:].tolist() == [False, False]
    assert drive.close(160).solve().kept[-3:].tolist() == [True, False, True]


def test_scale_drift_is_undone():
    drive = Drive(growth=1.4).close(150)
    solution = drive.solve()
    assert solution.kept.all() and solution.scales[0] == 1
    assert solution.scales == pytest.approx(drive.units, rel=0.02)
    assert drive.errors(solution.poses).max() < 1.5 < 5 < drive.errors(drive.poses).max()


@pytest.mark.parametrize("growth", [1.0, 1.1])
@pytest.mark.parametrize("loops", [(160,), (150, 160, 170)])
def test_a_loop_ties_down_what_lies_beyond_a_break(loops, growth):
    drive = Drive(180, 0, growth, breaks=(130,)).close(*loops)
    solution = drive.solve()
    assert solution.kept.all() and drive.errors(solution.poses)[130:].max() < 1
    assert solution.scales[160] == pytest.approx(drive.units[160], rel=0.02)
    drive.poses = solution.poses
    assert drive.solve().poses == pytest.approx(solution.poses, abs=0.01)


@pytest.mark.parametrize("growth", [1.0, 1.1])
def test_a_wrong_loop_across_a_break_is_outvoted(growth):
    drive = Drive(180, 0, growth, breaks=(130,)).mistake(70, 140).close(150, 170)
    solution = drive.solve()
    assert np.flatnonzero(~solution.kept).tolist() == [179]
    assert drive.errors(solution.poses)[130:].max() < 1


def test_what_hangs_on_a_break_follows_the_correction():
    poses = Drive(180, breaks=(160,)).close(150).solve().poses
    assert inverse(poses[159]) @ poses[160] == pytest.approx(FAR_OFF, abs=1e-6)


@pytest.mark.parametrize("growth", [1.0, 1.2])
def test_parts_without_a_fixed_node_stay_where_they_are(growth):
    drive = Drive(160, growth=growth).close(155)
    drive.rows = drive.rows[2:]
    drive.fixed[:] = False
    solution = drive.solve()
    assert solution.kept.all() and solution.poses[:3] == pytest.approx(drive.poses[:3], abs=1e-6)
    assert np.linalg.norm((solution.poses[155] - solution.poses[5])[:3, 3]) < 0.15


def test_a_new_run_joins_a_fixed_map_without_moving_it():
    drive = Drive(180, 0, breaks=(150,)).close(155, 165, 175)
    drive.poses[:150], drive.fixed[:150] = drive.truth[:150], True
    solution = assert_mistakes_change_nothing(drive, (90, 170))
    assert (solution.poses[:150] == drive.truth[:150]).all()
    assert drive.errors(solution.poses).max() < 0.2


def test_a_large_graph_sheds_several_wrong_loops():
    drive = Drive(1000).close(*range(150, 950, 4))
    solution = assert_mistakes_change_nothing(drive, (10, 540), (300, 452), (700, 990))
    assert drive.errors(solution.poses)[:950].max() < 1


def test_a_graph_with_nothing_to_move_is_returned():
    drive = Drive().close(150)
    no_constraints = drive.constraints.only(slice(0))
    assert (optimise(drive.poses, no_constraints, drive.fixed, True).poses == drive.poses).all()
    drive.fixed[:] = True
    assert (drive.solve().poses == drive.poses).all()


def test_a_value_that_is_not_finite_is_refused():
    drive = Drive(5)
    drive.poses[3] = np.nan
    with pytest.raises(DataError, match="not finite"):
        drive.solve()
