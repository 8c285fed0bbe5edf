import numpy as np
from filterpy.kalman import KalmanFilter

from tracking_nodes.core.estimation.constant_velocity import motion_model, planar_filter


def test_the_planar_filter_agrees_with_filterpys():
    ours, theirs = planar_filter((1, 2), 0.04, 3.0), KalmanFilter(dim_x=4, dim_z=2)
    theirs.x, theirs.P, theirs.H = ours.x.copy(), ours.P.copy(), np.eye(2, 4)
    for place in np.random.default_rng(0).normal(size=(5, 2)):
        transition, noise = motion_model(0.1, 2.0, 2)
        for one in (ours, theirs):
            one.predict(F=transition, Q=noise)
            one.update(place, np.array([[0.02, 0.01], [0.01, 0.03]]))
    assert np.allclose(ours.x, theirs.x) and np.allclose(ours.P, theirs.P)
