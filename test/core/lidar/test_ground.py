import numpy as np
import pytest

from tracking_nodes.core.lidar.ground import ground_levels

TERRAINS = {
    "level": lambda x, y: 0 * x,
    "hillside": lambda x, y: 0.15 * x - 0.1 * y,
    "ramp up": lambda x, y: 0.15 * np.clip(x - 8, 0, None),
    "ramp down": lambda x, y: -0.08 * np.clip(x - 6, 0, None),
    "valley": lambda x, y: 0.006 * y * y,
    "rolling": lambda x, y: 0.4 * np.sin(x / 4) * np.cos(y / 5),
    "kerb": lambda x, y: 0.13 * (y > 3),
}


def seen(terrain, height, beams):
    """Where the beams of a spinning LiDAR first meet the terrain."""
    azimuth, elevation = np.meshgrid(np.radians(np.arange(0, 360, 0.8)), np.radians(beams))
    rays = np.stack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)], axis=-1).reshape(-1, 3)
    steps = np.arange(0.3, 30, 0.1)
    x, y, z = (rays[:, None] * steps[:, None]).transpose(2, 0, 1)
    under = z + height < terrain(x, y)
    points = (rays * steps[under.argmax(axis=1), None])[under.any(axis=1)]
    noise = np.random.default_rng(0).normal(0, 0.015, len(points))
    points[:, 2] = terrain(*points[:, :2].T) - height + noise
    return points


@pytest.mark.parametrize(
    ("height", "beams"),
    [(1.8, np.linspace(-25, 10, 32)), (0.6, np.linspace(-15, 15, 16))],
    ids=["car", "robot"],
)
@pytest.mark.parametrize("name", TERRAINS)
def test_ground_is_removed_and_what_stands_on_it_is_not(name, height, beams):
    terrain = TERRAINS[name]
    ground = seen(terrain, height, beams)
    sides = np.mgrid[0:0.01:1j, -0.8:0.8:20j, 0.45:1.5:8j].reshape(3, -1).T
    things = np.vstack([np.add(sides, (x, y, 0)) for x, y in ((5, 1), (12, -3), (-4, 7))])
    things[:, 2] += terrain(*things[:, :2].T) - height
    points = np.vstack([ground, things]).astype(np.float32)
    standing = points[:, 2] - ground_levels(points, 50.0) > 0.2
    assert standing[: len(ground)].mean() < (0.01 if len(beams) > 16 else 0.03)
    assert standing[len(ground) :].mean() > 0.9


def test_reflections_under_the_road_do_not_pull_it_down():
    ground = seen(TERRAINS["level"], 1.8, np.linspace(-25, 10, 32))
    points = np.vstack([ground, 1.8 * ground[::40]]).astype(np.float32)
    heights = (points[:, 2] - ground_levels(points, 60.0))[: len(ground)]
    assert (heights > 0.2).mean() < 0.01
