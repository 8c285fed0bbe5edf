from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Cloud, Scan
from tracking_nodes.messages.clouds import read_cloud

STAMP = 1_700_000_000
XYZ = np.random.default_rng(0).uniform(1, 9, (50, 3)).astype(np.float32)
TIMES = np.linspace(0, 0.1, 50)
CODES = {"u1": 2, "u2": 4, "u4": 6, "f4": 7, "f8": 8}
LAYOUTS = {
    "Velodyne": (22, {"intensity": ("f4", 12), "ring": ("u2", 16), "time": ("f4", 18)}, TIMES),
    "Ouster": (48, {"intensity": ("f4", 16), "ring": ("u2", 26), "t": ("u4", 20)}, TIMES * 1e9),
    "Livox": (26, {"tag": ("u1", 16), "timestamp": ("f8", 18)}, (STAMP + TIMES) * 1e9),
    "Hesai": (26, {"ring": ("u2", 16), "timestamp": ("f8", 18)}, STAMP + TIMES),
}


def cloud(driver, times=None, xyz=XYZ):
    """Its last field is the time."""
    step, own, usual = LAYOUTS[driver]
    fields = {"x": ("f4", 0), "y": ("f4", 4), "z": ("f4", 8), **own}
    formats, offsets = zip(*fields.values(), strict=True)
    layout = {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": step}
    rows = np.zeros(len(xyz), np.dtype(layout))
    rows["x"], rows["y"], rows["z"] = xyz.T
    rows[list(own)[-1]] = usual if times is None else times
    described = [
        SimpleNamespace(name=name, datatype=CODES[kind], offset=offset, count=1)
        for name, (kind, offset) in fields.items()
    ]
    header = SimpleNamespace(stamp=SimpleNamespace(sec=STAMP, nanosec=0), frame_id="lidar")
    sizes = {"height": 2, "width": 25, "point_step": step, "row_step": 25 * step}
    return read_cloud(
        SimpleNamespace(
            header=header, fields=described, is_bigendian=False, data=rows.tobytes(), **sizes
        )
    )


@pytest.mark.parametrize("driver", LAYOUTS)
def test_every_driver_gives_the_same_positions_and_times(driver):
    sweep = read_sweep(cloud(driver))
    assert np.array_equal(sweep.points, XYZ)
    assert sweep.times == pytest.approx(TIMES, abs=1e-6)


@pytest.mark.parametrize(
    ("driver", "times", "expected"),
    [
        ("Velodyne", TIMES - 0.1, TIMES - 0.1),
        ("Hesai", STAMP + TIMES - 0.1, TIMES - 0.1),
        ("Hesai", 3000 + TIMES, TIMES),
        ("Ouster", TIMES * 1e6, TIMES),
    ],
    ids=["stamped at the end", "absolute, at the end", "another clock", "microseconds"],
)
def test_times_are_from_the_stamp(driver, times, expected):
    assert read_sweep(cloud(driver, times)).times == pytest.approx(expected, abs=2e-6)


def test_an_offset_moves_absolute_times_with_the_stamp():
    sent = cloud("Hesai")
    moved = replace(sent, stamp=sent.stamp + SECOND // 20)
    assert read_sweep(moved).times == pytest.approx(TIMES, abs=1e-6)


def test_misses_are_left_out_with_their_times():
    xyz, times = XYZ.copy(), STAMP + TIMES
    xyz[3], xyz[4], xyz[5, 1], times[3:6] = 0, np.nan, np.inf, 0
    sweep = read_sweep(cloud("Hesai", times, xyz))
    assert np.array_equal(sweep.points, np.delete(XYZ, [3, 4, 5], axis=0))
    assert sweep.times == pytest.approx(np.delete(TIMES, [3, 4, 5]), abs=1e-6)


@pytest.mark.parametrize(
    ("driver", "times", "unit"),
    [("Velodyne", STAMP + 1280 * TIMES, "auto"), ("Livox", None, "seconds")],
    ids=["absolute in float32", "the wrong unit"],
)
def test_impossible_times_are_named_and_not_used(driver, times, unit):
    sweep = read_sweep(cloud(driver, times), unit)
    assert sweep.times is None
    assert "check point_time" in sweep.warning


def test_a_scan_keeps_valid_rays_in_either_order():
    ranges = np.array([1, np.nan, np.inf, -np.inf, 0.01, 20, 2], np.float32)
    scan = Scan(0, "laser", ranges, 0.0, np.pi / 12, 0.01, 0.1, 12.0)
    sweep = read_sweep(scan)
    assert sweep.points == pytest.approx(np.array([[1, 0, 0], [0, 2, 0]]), abs=1e-6)
    assert sweep.times == pytest.approx([0, 0.06])
    assert read_sweep(scan, "reversed").times == pytest.approx([0.06, 0])
    assert read_sweep(replace(scan, time_increment=0.0)).times is None


def test_a_scan_that_was_made_into_a_cloud_is_planar():
    assert read_sweep(cloud("Velodyne", xyz=XYZ * (1, 1, 0))).planar
    assert not read_sweep(Cloud(0, "lidar", cloud("Velodyne").points)).planar
