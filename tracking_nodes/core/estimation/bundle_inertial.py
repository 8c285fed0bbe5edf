"""An IMU's part in bundle adjustment.

Each keyframe's velocity, the IMU's calibration, gravity and the scale are unknowns of the
adjustment. Like the landmarks, they are eliminated by their Schur complement.
"""

import numpy as np
import scipy.linalg

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.bundle_adjustment import PosePrior
from tracking_nodes.core.estimation.inertial_factors import (
    PER_POSE,
    SHARED,
    ImuNoise,
    InertialFactors,
    InertialState,
    linearise,
)
from tracking_nodes.core.estimation.inertial_fit import robust
from tracking_nodes.core.estimation.preintegration import ImuSamples


def inertial_prior(
    samples: ImuSamples, state: InertialState, covariance: Array, noise: ImuNoise, views: Array
) -> PosePrior:
    """`state` has the poses of `views`, and `covariance` is that of its shared unknowns."""
    factors, firmness = linearise(samples, state, noise), np.linalg.inv(covariance)
    poses = (PER_POSE * np.arange(len(views))[:, None] + np.arange(6)).ravel()
    others = np.setdiff1d(np.arange(PER_POSE * len(views) + SHARED), poses)

    def eliminate(factors: InertialFactors) -> tuple[PosePrior, Array]:
        information, pull = factors.normal_equations()
        information[-SHARED:, -SHARED:] += firmness
        coupling, change = information[np.ix_(others, poses)], np.zeros(len(pull))
        own = scipy.linalg.lu_factor(information[np.ix_(others, others)], check_finite=False)
        solved = scipy.linalg.lu_solve(own, np.c_[coupling, pull[others]], check_finite=False)
        reduced, change[others] = coupling.T @ solved, solved[:, -1]
        left = information[np.ix_(poses, poses)] - reduced[:, :-1]
        return PosePrior(views, left, pull[poses] - reduced[:, -1]), change

    # An outlier shows only once the velocities fit.
    fitted = factors.after(eliminate(factors)[1])
    return eliminate(factors.weighted(robust(fitted)))[0]
