"""Rewinds, bugs, Ctrl-C, kills, a full disk and hostile files, through the commands."""

import io
import json
import resource
import signal
import struct
import subprocess
import sys
import time
import zipfile
import zlib
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability
from support.data import ROOT
from support.laser import room
from support.scenes import FIRST_BOX, camera_bag, read_rows, write_bag

from tracking_nodes.cli.main import main
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.core.tracking.tracker import Tracker
from tracking_nodes.replay.results.tracker import TrackerResults
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.occupancy_map import read_grid_file

TRACK = ("--nodes", "tracker", "-p", f"tracker.initial_box:={FIRST_BOX}")
COMMAND = sys.executable, "-m", "tracking_nodes.cli.main"


@pytest.fixture(scope="module")
def drive():
    floor = room()
    return list(floor)


def free_cells(path):
    return int((read_grid_file(path).cells == 0).sum())


def test_a_map_that_a_rewind_discards_is_written_beside_the_new_one(cli, drive, tmp_path):
    with closing(BagWriter(tmp_path / "twice")) as bag:
        for later, part in ((0, drive), (100 * SECOND, drive[: len(drive) // 5])):
            for topic, reading in part:
                bag.write(topic, reading, reading.stamp + later)
    cli("replay", write_bag(tmp_path / "once", drive), "--nodes=laser_slam", "--out=whole")
    assert "map.before-reset-1.yaml" in cli("replay", "twice", "--nodes=laser_slam", "--out=a")[1]
    whole = free_cells(tmp_path / "whole/map.yaml")
    assert free_cells(tmp_path / "a/map.before-reset-1.yaml") == pytest.approx(whole, rel=0.01)
    cli("replay", "once", "--nodes=laser_slam", "--out=a", "--overwrite")
    assert not list(tmp_path.glob("a/*reset*"))


def test_the_map_is_latched_in_the_bag_and_advice_fits_a_recording(cli, drive, tmp_path):
    stamps = [reading.stamp for topic, reading in drive if topic == "/scan"]
    rivals = [Transforms(at, "", (Edge("map", "odom", Pose(), at, False),)) for at in stamps]
    bag = write_bag(tmp_path / "bag", drive + [("/tf", one) for one in rivals])
    assert "add --skip-frames odom" in cli("replay", bag, "--nodes=laser_slam", "--out=a")[1]
    assert "Note" not in cli("replay", bag, "--nodes=laser_slam", "--skip-frames=odom")[1]
    with AnyReader([tmp_path / "a/bag"]) as reader:
        offers = {one.topic: one.ext.offered_qos_profiles for one in reader.connections}
    latched = QosDurability.TRANSIENT_LOCAL
    assert [qos.durability for qos in offers["/map"]] == [latched]
    assert not offers["/laser/pose"]


@pytest.mark.parametrize(("kind", "method"), [(Tracker, "process"), (TrackerResults, "add")])
def test_a_bug_costs_its_step_and_is_reported(tmp_path, monkeypatch, capsys, kind, method):
    working, calls = getattr(kind, method), iter(range(100))
    monkeypatch.setattr(kind, method, lambda *given: 1 / (next(calls) - 7) and working(*given))
    assert main(["replay", str(camera_bag(tmp_path / "bag")), *TRACK, f"--out={tmp_path}/a"]) == 0
    assert len(read_rows(tmp_path / "a/target.csv")) == 29
    said = capsys.readouterr().out
    assert "skipped 1 of its readings: internal error at test_nothing_is_lost.py" in said
    assert "ZeroDivisionError" in said


def stopped(out, number):
    command = [*COMMAND, "replay", "sim:room", *TRACK, "--out", out, "--overwrite"]
    before = set(out.glob(".*"))

    def written():
        tables = (draft / "target.csv" for draft in set(out.glob(".*")) - before)
        return any(table.exists() and table.stat().st_size for table in tables)

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not written():
            time.sleep(0.01)
        process.send_signal(number)
        return process.communicate()[0]


def test_neither_ctrl_c_nor_a_kill_touches_complete_results(cli, tmp_path):
    out, again = tmp_path / "out", ("replay", camera_bag(tmp_path / "bag"), *TRACK, "--out=out")
    cli(*again)
    complete = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    stopped(out, signal.SIGKILL)
    assert list(out.glob(".*"))
    assert "interrupted/report.html" in stopped(out, signal.SIGINT)
    assert not list(out.glob(".*"))
    assert {path: path.read_bytes() for path in complete} == complete
    assert json.loads((out / "interrupted/summary.json").read_text())["tracker"]["interrupted"]


def test_a_draft_that_is_in_use_stays(tmp_path):
    with draft_folder(tmp_path) as first:
        (first / "work").write_text("mine")
        with draft_folder(tmp_path):
            assert (first / "work").read_text() == "mine"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words", [("replay", "bag", *TRACK), ("simulate", "sign", "--seconds=1")], ids=lambda w: w[0]
)
def test_a_full_disk_leaves_nothing_and_is_named(cli, tmp_path, words):
    camera_bag(tmp_path / "bag")
    # Also compiles the kernels, whose cache could not be written below.
    assert cli(*words, "--out=roomy")[0] == 0
    done = subprocess.run(
        [*COMMAND, *words, "--out=new/results"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert done.stderr == "tracking-nodes: cannot write to new/results: File too large\n"
    assert not (tmp_path / "new").exists()


def test_escape_codes_in_names_are_spelt_out(cli, drive, tmp_path):
    codes = "\x1b[2J\x9b0m"
    scans = [(f"/scan{codes}", replace(r, frame=codes)) for t, r in drive[:200] if t == "/scan"]
    bag = write_bag(tmp_path / "bag", scans)
    for words in (
        ("info",),
        ("replay", "--nodes=laser_slam"),
        ("replay", "--nodes=fusion", "-r", "scan:=/x"),
    ):
        _, *printed = cli(words[0], bag, *words[1:])
        assert r"/scan\x1b[2J\x9b0m" in "".join(printed)
        assert not {"\x1b", "\x9b"} & set("".join(printed))


def test_files_that_declare_huge_sizes_are_refused_by_name(cli, tmp_path):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 30_000, 30_000, 1, 0, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))
    (tmp_path / "huge.pgm").write_bytes(b"P5 30000 30000 255\n")
    description = (ROOT / "test/storage/occupancy_map_1.yaml").read_text()
    (tmp_path / "map.yaml").write_text(description.replace("occupancy_map_1", "huge"))
    cards = {"SIMPLE": "T", "BITPIX": 8, "NAXIS": 2, "NAXIS1": 90_000, "NAXIS2": 90_000}
    text = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in cards.items())
    (tmp_path / "huge.fits").write_text(f"{text}END".ljust(5760))
    claim = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        claim, {"descr": "<f8", "fortran_order": False, "shape": (10**11,)}
    )
    with (
        zipfile.ZipFile(ROOT / "test/storage/visual_map_1.npz") as real,
        zipfile.ZipFile(tmp_path / "huge.npz", "w") as copy,
    ):
        for index, name in enumerate(real.namelist()):
            copy.writestr(name, claim.getvalue() if index == 3 else real.read(name))
    picture = "-p", "target_locator.picture:=huge.png", "-p", "target_locator.size:=0.4"
    for words, cause in (
        (("replay", "huge.png", "--nodes=motion_detector"), "huge.png is 30000x30000"),
        (("replay", "sim:sign", "--nodes=detector,target_locator", *picture), "huge.png is 30000x"),
        (("info", "map.yaml"), "huge.pgm is 30000x30000"),
        (("info", "huge.fits"), "huge.fits is 90000x90000"),
        (("info", "huge.npz"), "declares 800,000,000,000 bytes"),
    ):
        status, _, error = cli(*words)
        assert (status, cause in error) == (1, True), error


def test_ctrl_c_while_the_source_opens_acts_at_once_and_writes_nothing(cli, monkeypatch, tmp_path):
    def opening(name):
        signal.raise_signal(signal.SIGINT)
        pytest.fail("Ctrl-C was put off")

    monkeypatch.setattr("tracking_nodes.api.replaying.open_source", opening)
    assert cli("replay", "sim:office", "--nodes", "laser_slam", "--out", "out")[0] == 130
    assert not (tmp_path / "out").exists()
