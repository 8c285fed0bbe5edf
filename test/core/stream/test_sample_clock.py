from dataclasses import replace

import numpy as np
import pytest
from support.inertial import Run, felt

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.sample_clock import SampleClock

PERIOD = 5_000_000
TRUE = 10**12 + PERIOD * np.arange(3000)


def in_bursts(times, sizes, spacing=20_000, jitter=0):
    random, stamps = np.random.default_rng(0), []
    while len(stamps) < len(times):
        size = min(int(random.choice(sizes)), len(times) - len(stamps))
        arrival = times[len(stamps) + size - 1] + int(random.uniform(0, jitter))
        stamps += [int(arrival) + spacing * index for index in range(size)]
    return stamps


def clocked(stamps):
    return np.array(list(map(SampleClock().time_of, map(int, stamps))))


@pytest.mark.parametrize(
    ("sizes", "spacing", "jitter"),
    [([2], 20_000, 0), ([25], 20_000, 0), ([10], 0, 0), ([8, 10, 12], 50_000, 3_000_000)],
)
def test_bursts_are_spread_over_the_time_that_they_cover(sizes, spacing, jitter):
    times = clocked(in_bursts(TRUE, sizes, spacing, jitter))[1000:-30]
    assert np.percentile(np.diff(times), [2, 100]) == pytest.approx(PERIOD, rel=0.1)
    assert np.abs(times - TRUE[1000:-30]).max() < PERIOD + jitter


def test_steady_stamps_pass_unchanged_through_jitter_and_losses():
    random = np.random.default_rng(0)
    stamps = TRUE + random.integers(-PERIOD // 4, PERIOD // 4, len(TRUE))
    stamps = np.delete(stamps, np.r_[500:520, 900:905, 1500:1560, 2000:2300])
    stamps = stamps[random.random(len(stamps)) > 0.3]
    assert np.array_equal(clocked(stamps), stamps)


def test_attitude_is_about_as_good_as_with_true_stamps():
    def tumbling(time):
        return Pose.from_rpy((0, 0, 0), (0.6 * np.sin(5 * time), 0.5 * np.sin(7 * time), 0))

    samples = felt(tumbling, 8, 200)
    stamps = in_bursts([one.stamp for one in samples], [20])
    bunched = [replace(one, stamp=stamp) for one, stamp in zip(samples, stamps, strict=True)]
    steady, found = (Run(sent).found for sent in (samples, bunched))
    assert [one.stamp for one in found] == stamps[: len(found)]
    ups = [
        [Pose(rotation=one.orientation).rotation_matrix[2] for one in run[1000:1500]]
        for run in (steady, found)
    ]
    assert np.degrees(np.abs(np.subtract(*ups)).max()) < 1
