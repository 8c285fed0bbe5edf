"""Scores the 3D target of `fusion` against the simulator's cart."""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.benchmarks.coverage import percent, within_bound
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry
from tracking_nodes.sources.simulator.robot import BASE
from tracking_nodes.sources.simulator.simulation import Simulation

_INSTANT = SECOND // 100


def cart_errors(targets: Sequence[Odometry], simulation: Simulation) -> dict[str, object]:
    """Of the targets in `odom`, whose drift counts too."""
    scene_from_odom = simulation.true_pose(BASE, simulation.start)
    places, velocities, held = [], [], []
    for target in (one for one in targets if one.frame == "odom"):
        now, next_ = (simulation.true_cart(target.stamp + lag).centre for lag in (0, _INSTANT))
        places.append(scene_from_odom.apply(np.array(target.pose.translation)) - now)
        true = np.subtract(next_, now) * SECOND / _INSTANT
        velocities.append(scene_from_odom.rotation_matrix @ target.twist[:3] - true)
        off = velocities[-1] @ scene_from_odom.rotation_matrix
        held.append(within_bound(off[:2], target.twist_covariance[:2, :2]))
    rows: dict[str, object] = {"Sweeps with the target in odom": len(places)}
    for name, errors in (("position error (m)", places), ("velocity error (m/s)", velocities)):
        if errors:
            rows[f"Median {name}"] = f"{np.median(np.linalg.norm(errors, axis=1)):.3f}"
    if held:
        rows["Velocities within the 95% bound"] = percent(float(np.mean(held)))
    return rows
