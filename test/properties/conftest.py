import numpy as np
import pytest

from tracking_nodes.core.geometry.pose import Pose


@pytest.fixture(params=range(5), ids="seed {}".format)
def random(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def any_pose(random):
    """Draws poses. Two in three turn by nearly nothing or nearly half a turn, where errors lurk."""

    def draw():
        axis = random.normal(size=3) if random.random() < 0.7 else np.eye(3)[random.integers(3)]
        tiny = random.choice([0, 10 ** random.uniform(-12, -3)])
        angle = random.choice([tiny, np.pi - tiny, random.uniform(0, 2 * np.pi)])
        xyzw = np.append(axis / np.linalg.norm(axis) * np.sin(angle / 2), np.cos(angle / 2))
        return Pose.from_quaternion(random.normal(0, 10, 3), xyzw * random.choice([-1, 1]))

    return draw
