import numpy as np
from support.data import real
from support.imu_motions import tumble

from tracking_nodes.benchmarks.attitude.faults import FAULTS, inject, movement
from tracking_nodes.benchmarks.attitude.trials import ImuTrial, read_trial


def test_each_outcome_is_told_apart():
    samples = movement(ImuTrial(tumble(14).samples, np.arange(2), np.eye(4)[2:]))
    assert inject(samples, FAULTS["none"], {}) == (None, None, False, "")
    degrees = inject(samples, FAULTS["degrees a second"], {})
    assert degrees.noticed <= degrees.converted < 10
    assert not degrees.withheld
    assert inject(samples, FAULTS["axes y,x,z"], {})[1:] == (None, True, "gyro_axes:=y,x,z")


def test_a_scale_that_barely_shows_is_not_missed_between_two_tests():
    samples = movement(read_trial(real("imu/broad_02.csv.gz")))[:2500]
    assert inject(samples, FAULTS["scale 1.1"], {}).noticed < 21
