"""Readings that decode, but make no sense: each capability refuses or bears them, and goes on."""

from dataclasses import is_dataclass, replace

import numpy as np
import pytest
from support import touch
from support.malformed import XYZ
from support.scenes import PERIOD, START, boxes, frame, true_box

from tracking_nodes import registry
from tracking_nodes.core.errors import InternalError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.inputs import Role
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import (
    Boxes,
    CameraInfo,
    Cloud,
    Depth,
    Detection,
    Image,
    Imu,
    Scan,
)
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.storage.files import load_files

RIG, CAMERA = Rig(size=(320, 240)), "camera_optical_frame"
NAN, INF = float("nan"), float("inf")
NOISE = np.random.default_rng(0).random((240, 320), np.float32)
RANGES = (2 + np.sin(np.arange(360) / 9)).astype(np.float32)
POINTS = np.zeros(360, XYZ)
POINTS["x"], POINTS["y"] = RANGES * [np.cos(np.arange(360) / 57.3), np.sin(np.arange(360) / 57.3)]

GOOD = {
    Image: replace(frame(0), frame=CAMERA),
    Depth: Depth(0, CAMERA, np.full((240, 320), 2, np.float32)),
    CameraInfo: RIG.calibration(CAMERA, 0),
    Scan: Scan(0, "laser", RANGES, -3.0, 0.017, 1e-5, 0.1, 10.0),
    Cloud: Cloud(0, "laser", POINTS),
    Imu: Imu(0, "base_link", np.zeros(3), np.array([0, 0, 9.81])),
    Boxes: replace(boxes(0, Detection(true_box(0), 0.9, "sign", "1", (1.0, 0, 0))), frame=CAMERA),
}
ODD = {
    Image: [
        {"pixels": pixels}
        for pixels in (
            np.zeros((1, 1), np.uint8),
            np.zeros((1, 2000, 3), np.uint8),
            np.zeros((2000, 1), np.uint16),
            np.zeros((240, 320, 2), np.uint8),
            np.zeros((240, 320, 5), np.float32),
            NOISE * NAN,
            np.where(NOISE > 0.5, INF, NOISE),
            NOISE.astype(float) * 1e300,
            (NOISE * -1e9).astype(np.int32),
            (NOISE * 99).astype(np.int8),
        )
    ],
    Depth: [{"metres": metres} for metres in (NOISE[:1, :1], NOISE * NAN, NOISE * 1e38, NOISE.T)],
    CameraInfo: [
        {"k": np.zeros((3, 3))},
        {"k": np.full((3, 3), NAN)},
        {"d": np.full(5, NAN)},
        {"d": np.ones(3), "model": "unheard_of"},
        {"width": 0, "height": 0},
    ],
    Scan: [
        *({"ranges": ranges} for ranges in (RANGES[:0], RANGES[:1], RANGES * NAN, -RANGES)),
        {"ranges": RANGES * INF, "range_max": INF},
        {"ranges": RANGES * 1e30, "range_max": INF},
        {"range_min": NAN, "range_max": NAN},
        {"range_max": -1.0},
        {"time_increment": NAN},
        {"time_increment": INF},
        {"angle_min": 1e30},
        {"angle_increment": 1e-30},
    ],
    Cloud: [
        {"points": POINTS[:0]},
        {"points": POINTS[:1]},
        *({"points": np.full(99, value, XYZ)} for value in (NAN, INF, 1e18, 1.0)),
        {"points": np.full(99, NAN, [*XYZ, ("time", "f4")])},
        {"points": np.ones(99, [*XYZ, ("time", "f4", (2,))])},
        {"points": POINTS.astype([(axis, "i1") for axis in "xyz"])},
    ],
    Imu: [
        *({name: np.full(3, v)} for name in ("rate", "acceleration") for v in (NAN, INF, 1e300)),
        {"acceleration": np.zeros(3)},
        {"rate_covariance": np.full((3, 3), INF)},
    ],
    Boxes: [
        {"detections": (replace(GOOD[Boxes].detections[0], **change),)}
        for change in (
            *({"box": Box(*[value] * 4)} for value in (NAN, INF, 0.0, -9.0, 1e300)),
            {"box": Box(0, 0, 1e9, 1e9)},
            {"score": NAN},
            *({"position": (value,) * 3} for value in (NAN, INF, 1e300)),
        )
    ],
}
CASES = [
    ("tracker", "image detections", {}),
    ("multi_tracker", "detections image", {}),
    ("multi_tracker", "detections", {}),
    ("visual_odometry", "camera_info depth imu image", {}),
    ("fusion", "camera_info image detections target points", {}),
    ("fusion", "scan", {}),
    ("gesture", "camera_info depth points image", {}),
    ("gesture", "scan", {}),
    ("laser_slam", "scan", {}),
    ("lidar_odometry", "imu points", {}),
    ("dense_map", "camera_info image depth", {"period": 0.0}),
    ("dense_map", "camera_info image points", {"period": 0.0}),
    ("attitude", "imu", {}),
    ("sky", "image", {}),
    ("motion_detector", "image", {}),
    ("target_locator", "camera_info image detections", {"size": (0.4, 0.4)}),
    ("touch", "hands", {}),
]


def finite(value):
    """Whether no NaN has stayed behind. Large arrays are the readings themselves."""
    if is_dataclass(value):
        value = tuple(vars(value).values())
    if isinstance(value, tuple | list):
        return all(map(finite, value))
    numbers = isinstance(value, float | np.ndarray) and np.size(value) < 50
    return not numbers or np.isfinite(value).all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("node", "names", "values"), CASES, ids=[f"{n} {i}" for n, i, _ in CASES])
def test_the_next_good_reading_gives_a_result(node, names, values):
    pipeline = Pipeline(registry.capability(node), values)
    capability, stamps = pipeline.capability, iter(range(START, 2 * START, PERIOD))
    kinds = {name: pipeline.matcher.channels[name].spec.kind for name in names.split()}
    good = {name: GOOD[kind] for name, kind in kinds.items()}
    if node == "gesture":
        load_files(capability)
    if node == "lidar_odometry":
        good["points"] = replace(good["points"], points=POINTS.copy())
        good["points"].points["z"] = NOISE[0, :90].repeat(4)
    if node == "touch":
        capability.screen, good["hands"] = touch.SCREEN, replace(good["hands"], frame="laser")
    if node == "target_locator":
        sign = np.pad(np.full((48, 48), 200, np.uint8), ((80, 112), (60, 212)))
        good["image"] = replace(good["image"], pixels=sign)
    if node == "dense_map":
        capability.tree.add(Edge("odom", RIG.mounts[0].parent, Pose()))
    for edge in RIG.mounts:
        capability.tree.add(edge)
    for name in kinds:
        pipeline.connect(name, f"/{name}")

    def step(name="", refused=None, **change):
        stamp = next(stamps)
        for one, reading in good.items():
            pipeline.add(
                one, replace(reading, **{"stamp": stamp} | (change if one == name else {}))
            )
        results = list(pipeline.steps(final=True, refused=refused))
        capability.diagnostics(), capability.figures()
        return results

    for _ in range(3):
        step()
    for name, kind in kinds.items():
        stamped = pipeline.matcher.channels[name].spec.role is not Role.EVENTS
        strays = [{"stamp": 0}, {"stamp": START + 10**16}] if stamped else []
        for change in (*ODD[kind], {"frame": ""}, {"frame": "nowhere"}, *strays):
            errors = []
            step(name, errors.append, **change)
            assert all(len(str(error).splitlines()) == 1 for error in errors)
            assert not any(isinstance(error, InternalError) for error in errors)
            assert "internal error" not in pipeline.matcher.obstacle
            (after,) = (one for one in step() if one.result is not None)
            assert finite(after.result), (name, change)
    assert pipeline.rewinds == 0
    pipeline.close()
