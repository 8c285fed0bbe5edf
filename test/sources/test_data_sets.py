import math
import shutil

import cv2
import numpy as np
import pytest
from support.data import real

from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.truth import mounted

LEFT, RIGHT = "camera_optical_frame", "right_camera_optical_frame"
DRIVE = "2011_09_26_drive_0001_sync"
# Cameras 0 to 3 sit at x = 0, 0.5, -0.06 and 0.48.
PROJECTIONS = [f"100 0 4 {shift} 0 100 3 0 0 0 1 0" for shift in (0, -50, 6, -48)]
SENSOR = """\
%YAML:1.0
T_BS:
  data: [0, -1, 0, 0,  1, 0, 0, {},
         0, 0, 1, 0,  0, 0, 0, 1]
resolution: [8, 6]
camera_model: pinhole
intrinsics: [100, 101, 4, 3] #fu, fv, cu, cv
distortion_model: radial-tangential
distortion_coefficients: [-0.28, 0.07, 0.0002, 1e-05]
"""


def write(folder, files):
    """A text, or the level of a plain picture."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            cv2.imwrite(
                str(path), np.full((6, 8), content, np.uint16 if content > 255 else np.uint8)
            )
    return folder


def tum(folder):
    files = {
        "rgb.txt": "# colour\n1305031102.175304 rgb/a.png\n1305031102.211214 rgb/b.png\n",
        "depth.txt": "1305031102.175304 depth/a.png\n",
        "intrinsics.txt": "100 101 4 3 1000\n",
        "groundtruth.txt": "1305031102.1753 1 2 3 0 0 0 1\n",
    }
    return write(folder, {**files, "rgb/a.png": 1, "rgb/b.png": 2, "depth/a.png": 2500})


def kitti_odometry(folder, cameras=(0, 1)):
    files = {
        "times.txt": "0.000000e+00\n1.037359e-01\n",
        "calib.txt": "".join(f"P{n}: {p}\n" for n, p in enumerate(PROJECTIONS)),
        "../../poses/06.txt": "1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 0 0 1 0 0 0 0 1 1.5\n",
        **{f"image_{n}/{i:06}.png": 10 * n + i for n in cameras for i in range(2)},
    }
    return write(folder / "sequences/06", files)


def kitti_raw(folder, cameras=(0, 1, 2)):
    times = "2011-09-26 13:04:32.351950336\n2011-09-26 13:04:32.455323904\n"
    projections = "".join(f"P_rect_0{n}: {p}\n" for n, p in enumerate(PROJECTIONS))
    files = {
        "calib_cam_to_cam.txt": f"calib_time: 09-Jan\nR_rect_00: 1 0 0 0 1 0 0 0 1\n{projections}",
        "calib_velo_to_cam.txt": "R: 0 -1 0 0 0 -1 1 0 0\nT: 0 0 -0.3\n",
        "calib_imu_to_velo.txt": "R: 1 0 0 0 1 0 0 0 1\nT: -0.8 0 -0.7\n",
        f"{DRIVE}/oxts/timestamps.txt": times,
    }
    for i in range(2):
        fix = f"{49 + i * 1e-5} 8.4 112 0 0 {math.pi / 2} {' '.join(map(str, range(6, 30)))}\n"
        files[f"{DRIVE}/oxts/data/{i:010}.txt"] = fix
        for n in cameras:
            files[f"{DRIVE}/image_0{n}/timestamps.txt"] = times.replace("904", f"90{4 + n}")
            files[f"{DRIVE}/image_0{n}/data/{i:010}.png"] = 10 * n + i
    return write(folder, files)


def euroc(folder):
    stamps = (1403715273262142976, 1403715273312143104)
    truth = f"#time\n{stamps[0]},1,2,3,0,0,0,1{',0' * 9}\n"
    files = {"state_groundtruth_estimate0/data.csv": truth}
    files["imu0/data.csv"] = f"#time [ns],w\n{stamps[0]},1,2,3,4,5,6\n"
    files["imu0/sensor.yaml"] = SENSOR.format(0.05)
    for n in range(2):
        files[f"cam{n}/sensor.yaml"] = SENSOR.format(0.11 * n)
        files[f"cam{n}/data.csv"] = "#time,name\n" + "".join(f"{s},{s}.png\n" for s in stamps)
        files |= {f"cam{n}/data/{stamp}.png": 10 * n + i for i, stamp in enumerate(stamps)}
    return write(folder / "mav0", files).parent


LAYOUTS = [tum, kitti_odometry, kitti_raw, euroc]


def readings(source, topic):
    return [entry.decode(entry.topic.kind) for entry in source.read([topic])]


def place(source, body, frame):
    return mounted(readings(source, "/tf_static")[0].edges, body, frame).translation


def everything(source):
    entries = source.read(source.topics)
    return repr([*(entry.decode(entry.topic.kind) for entry in entries), source.truth(LEFT)])


def test_tum(tmp_path):
    source = open_source(tum(tmp_path))
    stamps = [image.stamp for image in readings(source, "/image")]
    assert stamps == [1305031102175304000, 1305031102211214000]
    (depth,) = readings(source, "/depth")
    assert (depth.metres.dtype, depth.metres[0, 0]) == (np.float32, 2.5)
    info = readings(source, "/camera_info")[0]
    assert (info.width, info.height, info.k[1].tolist()) == (8, 6, [0, 101, 3])
    (link,) = source.truth("camera_link").poses
    assert matrices.apply(link, np.array([[1.0, 0, 0]]))[0] == pytest.approx((1, 2, 4))
    assert source.truth("base_link") is None


def test_tum_as_it_is_published_has_no_calibration(tmp_path):
    (tum(tmp_path) / "intrinsics.txt").unlink()
    (tmp_path / "groundtruth.txt").unlink()
    source = open_source(tmp_path)
    assert set(source.topics) == {"/image", "/depth", "/tf_static"}
    assert "intrinsics.txt" in source.notes[0]
    assert readings(source, "/depth")[0].metres[0, 0] == 0.5
    assert source.truth(LEFT) is None


@pytest.mark.parametrize(("cameras", "baseline", "x"), [((0, 1), 0.5, 0), ((2, 3), 0.54, -0.06)])
def test_kitti_odometry(tmp_path, cameras, baseline, x):
    source = open_source(kitti_odometry(tmp_path, cameras))
    assert (source.start, source.end) == (0, 103735900)
    assert not readings(source, "/camera_info")[0].p[:, 3].any()
    assert readings(source, "/right/camera_info")[0].p[0, 3] == pytest.approx(-100 * baseline)
    assert place(source, "camera_link", LEFT) == pytest.approx((0, 0, 0))
    assert place(source, "camera_link", RIGHT) == pytest.approx((0, -baseline, 0))
    assert source.truth(LEFT).poses[1, :3, 3] == pytest.approx((x, 0, 1.5))


@pytest.mark.parametrize("cameras", [(0, 1), ()])
def test_kitti_odometry_with_sweeps(tmp_path, cameras):
    folder = kitti_odometry(tmp_path, cameras)
    (folder / "velodyne").mkdir()
    for index in range(2):
        np.array([index, 2, 3, 0.5], "<f4").tofile(folder / f"velodyne/{index:06}.bin")
    assert "calib.txt has no Tr" in open_source(folder).notes[0]
    with (folder / "calib.txt").open("a") as file:
        file.write("Tr: 0 -1 0 0 0 0 -1 -0.1 1 0 0 -0.3\n")
    source = open_source(folder)
    cloud = readings(source, "/points")[1]
    assert (cloud.stamp, *cloud.points[0]) == (103735900, 1, 2, 3, 0.5)
    assert place(source, "camera_link", cloud.frame) == pytest.approx((-0.3, 0, 0.1))
    assert source.truth(cloud.frame).poses[1, :3, 3] == pytest.approx((0, -0.1, 1.2))


def test_kitti_raw(tmp_path):
    source = open_source(kitti_raw(tmp_path))
    assert (source.name, source.start) == (str(tmp_path / DRIVE), 1317042272351950336)
    assert readings(source, "/right/image")[1].stamp == readings(source, "/image")[1].stamp
    assert place(source, "oxts", LEFT) == pytest.approx((1.1, 0, 0.7))
    colour = readings(source, "/colour/camera_info")[0]
    assert not colour.p[:, 3].any()
    assert place(source, "oxts", colour.frame) == pytest.approx((1.1, 0.06, 0.7))
    assert source.truth(LEFT).poses[1, :3, 3] == pytest.approx((0, 1.1 + 1.113, 0.7), abs=0.001)
    imu = readings(source, "/imu/data_raw")[0]
    assert (imu.frame, *imu.acceleration, *imu.rate) == ("oxts", 11, 12, 13, 17, 18, 19)


@pytest.mark.parametrize(
    ("cameras", "shown"),
    [
        ((0, 1, 2, 3), {"/image": 0, "/right/image": 1, "/colour/image": 2}),
        ((0, 2, 3), {"/image": 2, "/right/image": 3}),
        ((2,), {"/image": 2}),
    ],
)
def test_kitti_raw_prefers_the_grey_pair(tmp_path, cameras, shown):
    source = open_source(kitti_raw(tmp_path, cameras) / DRIVE)
    topics = [name for name in source.topics if name.endswith("image")]
    assert {name: readings(source, name)[0].pixels[0, 0] // 10 for name in topics} == shown


def test_one_of_several_drives_must_be_named(tmp_path):
    shutil.copytree(kitti_raw(tmp_path) / DRIVE, tmp_path / DRIVE.replace("0001", "0002"))
    with pytest.raises(FileError, match=f"2 drives; name one, such as .*{DRIVE}"):
        open_source(tmp_path)


def test_euroc(tmp_path):
    source = open_source(euroc(tmp_path) / "mav0")
    assert source.start == 1403715273262142976
    info = readings(source, "/right/camera_info")[0]
    assert (info.model, info.d.tolist()) == ("plumb_bob", [-0.28, 0.07, 0.0002, 1e-05, 0])
    assert np.array_equal(info.p, info.k @ np.eye(3, 4))
    assert np.array_equal(info.r, np.eye(3))
    assert place(source, LEFT, RIGHT) == pytest.approx((0.11, 0, 0))
    assert source.truth(RIGHT).poses[0, :3, 3] == pytest.approx((1, 1.89, 3))
    (imu,) = readings(source, "/imu/data_raw")
    assert (*imu.rate, *imu.acceleration) == (1, 2, 3, 4, 5, 6)
    assert place(source, LEFT, imu.frame) == pytest.approx((0.05, 0, 0))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_image_follows_all_that_goes_with_it(tmp_path, layout):
    source = open_source(layout(tmp_path))
    topics = [entry.topic.name for entry in source.read(source.topics)]
    assert set(topics[: topics.index("/image") + 1]) == set(source.topics)
    assert {entry.time for entry in source.read(source.topics, source.end)} == {source.end}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_text_saved_on_windows_reads_the_same(tmp_path, layout):
    folder = layout(tmp_path)
    clean = everything(open_source(folder))
    for path in tmp_path.rglob("*.*"):
        if path.suffix != ".png":
            path.write_bytes(path.read_text().replace("\n", "  \r\n\r\n").encode("utf-8-sig"))
    assert everything(open_source(folder)) == clean


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_missing_picture_spoils_only_its_own_entry(tmp_path, layout):
    folder = layout(tmp_path)
    patterns = ("rgb/*", "image_0/*", "*/image_00/data/*", "mav0/cam0/data/*")
    (lost := min(path for pattern in patterns for path in folder.glob(pattern))).unlink()
    first, second = open_source(folder).read(["/image"])
    with pytest.raises(DataError, match=lost.name):
        first.decode(first.topic.kind)
    assert second.decode(second.topic.kind).pixels.shape == (6, 8)


@pytest.mark.parametrize(
    ("layout", "name", "old", "new", "cause"),
    [
        (tum, "rgb.txt", "102.211214", "102,211214", "rgb.txt, line 3: found 3 values"),
        (tum, "intrinsics.txt", "1000", "0", "intrinsics.txt, line 1: .* above 0"),
        (kitti_odometry, "calib.txt", "P1", "Q1", "calib.txt has no line for P1"),
        (kitti_odometry, "calib.txt", "P1: 100", "P1: 0", "line 2: P1 is no camera matrix"),
        (kitti_odometry, "times.txt", "0.000000e+00", "", "2 poses, but times.txt has 1"),
        (kitti_raw, f"{DRIVE}/oxts/timestamps.txt", "2011-09-26", "26/09/2011", "line 1: this"),
        (kitti_raw, "calib_imu_to_velo.txt", "R: 1", "R: 2", "line 1: R is no rotation"),
        (euroc, "mav0/cam1/sensor.yaml", "100, 101", "100", "intrinsics must be a list of 4"),
        (euroc, "mav0/imu0/data.csv", ",6", "", "line 2: found 6 values"),
        (euroc, "mav0/cam0/sensor.yaml", "pinhole", "omni", "camera_model must be pinhole"),
    ],
)
def test_mistakes_are_named(tmp_path, layout, name, old, new, cause):
    path = (folder := layout(tmp_path)) / name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(FileError, match=cause):
        open_source(folder)


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("visual/tum_fr1_xyz", 100),
        ("visual/redkitchen", 200),
        ("visual/kitti_06", 51),
        ("visual/euroc_v101_still", 6),
        ("fusion/2011_09_26", 40),
    ],
)
def test_real_sets_open(name, frames):
    source = open_source(real(name))
    assert (source.topics["/image"].count, source.notes) == (frames, [])
    entry, info = next(source.read(["/image"])), readings(source, "/camera_info")[0]
    assert entry.decode(entry.topic.kind).pixels.shape[:2] == (info.height, info.width)
    assert np.abs(source.truth(info.frame).stamps - entry.time).min() < 10_000_000


@pytest.mark.parametrize("name", ["visual/kitti_06", "fusion/2011_09_26"])
def test_a_real_car_moves_the_way_its_camera_looks(name):
    poses = open_source(real(name)).truth(LEFT).poses
    step = (matrices.inverse(poses[:-1]) @ poses[1:])[:, :3, 3].mean(axis=0)
    assert step[2] > 0.99 * np.linalg.norm(step)
