import numpy as np
import pytest

from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.icp import register, search
from tracking_nodes.core.lidar.voxel_map import VoxelFilter, VoxelMap

WIDE = np.diag(np.repeat((0.3, 0.05), 3) ** 2)


def walls(axes, count=9000, seed=0):
    """Those of a cube of 8 m round the origin that face these axes."""
    random = np.random.default_rng(seed)
    points = random.uniform(-4, 4, (count, 3))
    points[np.arange(count), random.choice(axes, count)] = random.choice((-4, 4), count)
    return points + random.normal(0, 0.01, points.shape)


def mapped(points):
    voxels = VoxelMap(1 << 15)
    voxels.add(points, np.zeros(3))
    return voxels


def seen_from(vector, axes):
    pose = matrices.from_vector(np.array(vector, float))
    return pose, matrices.apply(matrices.inverse(pose), walls(axes, 1000, seed=1))


def test_finds_the_pose_in_a_room():
    pose, points = seen_from((0.3, -0.2, 0.1, 0.02, -0.03, 0.05), (0, 1, 2))
    found = register(mapped(walls((0, 1, 2))), points, np.eye(4), WIDE)
    assert found.pose == pytest.approx(pose, abs=0.005)
    assert not len(found.degenerate)
    assert found.overlap > 0.8


def test_a_search_reaches_further():
    pose, points = seen_from((3.3, 0, 0, 0, 0, 0), (0, 1, 2))
    found = search(mapped(walls((0, 1, 2))), points, np.eye(4), 25 * WIDE)
    assert found.pose == pytest.approx(pose, abs=0.005)


@pytest.mark.parametrize(("axes", "open_"), [((1, 2), [0]), ((2,), [0, 1, 5])])
def test_a_tunnel_and_a_field_leave_their_directions_to_the_guess(axes, open_):
    _, points = seen_from((0.2, 0, 0.1, 0, 0, 0), axes)
    found = register(mapped(walls(axes)), points, np.eye(4), WIDE)
    assert np.square(found.degenerate).sum(0)[open_] == pytest.approx(1, abs=0.01)
    assert len(found.degenerate) == len(open_)
    assert found.pose[:3, 3] == pytest.approx((0, 0, 0.1), abs=0.005)
    assert found.information[0, 0] < 1e-4 * found.information[2, 2]


def test_a_full_map_keeps_its_newest_surfaces():
    voxels, floor = VoxelMap(1 << 13), walls((2,), 1500)
    for step in range(12):
        origin = np.array([20.0 * step, -1e4, 0])
        voxels.add(floor + origin, origin)
    planes = voxels.planes(np.add([[0, 0, 4], [-220, 0, 4]], origin), origin)
    assert np.abs(planes[:, 2]) == pytest.approx((1, 0), abs=0.01)


@pytest.mark.parametrize("scale", [0.3, 3.0])
def test_the_filter_adapts_to_the_size_of_the_scene(scale):
    assert 700 < len(VoxelFilter(1000).choose(scale * walls((0, 1, 2)))) < 1400
