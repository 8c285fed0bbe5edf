import os
import sys

import psutil
import pytest
from support.scenes import FIRST_BOX, camera_bag

import tracking_nodes as tn
from tracking_nodes.benchmarks.batch.benchmark import same_results
from tracking_nodes.replay.batch.fingerprint import fingerprint
from tracking_nodes.replay.batch.plan import checked_sweep, plan

pytest.importorskip("distributed")

TRACK = ("--nodes=tracker", "-p", f"tracker.initial_box:={FIRST_BOX}")
SWEEP = ("--sweep", "tracker.image.offset:=0.01,0.02")


def test_a_sweep_equals_single_runs_and_skips_them_next_time(cli, tmp_path, monkeypatch):
    camera_bag(tmp_path / "lap", 5)
    (tmp_path / "bad.mcap").write_text("no bag")
    status, out, errors = cli("replay", "lap", "bad.mcap", *TRACK, *SWEEP, "--jobs=1")
    assert status == 1 and "Runs: 2 done, 2 failed" in out
    assert "bad/tracker.image.offset=0.02: bad.mcap is not an MCAP file" in out
    assert [line[:5] for line in errors.splitlines()] == ["[1/4]", "[2/4]", "[3/4]", "[4/4]"]
    (batch,) = (tmp_path / "results").iterdir()
    assert sorted(path.name for path in batch.iterdir()) == ["batch.json", "lap"]
    assert cli("replay", "lap", *TRACK, "-p", "tracker.image.offset:=0.02", "--out=a")[0] == 0
    assert same_results(batch / "lap/tracker.image.offset=0.02", tmp_path / "a")
    assert not same_results(batch / "lap/tracker.image.offset=0.01", tmp_path / "a")

    status, out, _ = cli("compare", batch)
    assert status == 1 and "Failed: bad/tracker.image.offset=0.01: bad.mcap is not" in out

    # What is complete needs no cluster. Anything else does.
    monkeypatch.delitem(sys.modules, "tracking_nodes.replay.batch.cluster")
    monkeypatch.setitem(sys.modules, "distributed", None)
    again = cli("replay", tmp_path / "lap", *TRACK, *SWEEP, "--out", batch)
    assert again[0] == 0 and "Runs: 2 skipped" in again[1]
    assert "pip install '.[batch]'" in cli("replay", "lap", *TRACK, *SWEEP, "--start=0.1")[2]


def test_a_killed_process_is_retried_and_other_results_are_kept(tmp_path):
    bags = [camera_bag(tmp_path / name, 5) for name in "abc"]
    for name, file in (("b", "summary.json"), ("c", "thesis.txt")):
        (tmp_path / "out" / name).mkdir(parents=True)
        (tmp_path / "out" / name / file).write_text("{}")
    before, killed, listening = set(psutil.Process().children()), [], set()

    def kill_once(share, runs):
        sockets = psutil.Process().net_connections()
        listening.update(one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN)
        if not killed:
            killed.extend(one.kill() for one in set(psutil.Process().children()) - before)

    box = {"tracker.initial_box": FIRST_BOX}
    batch = tn.replay_many(bags, ["tracker"], box, tmp_path / "out", jobs=1, progress=kill_once)
    assert killed and listening == {"127.0.0.1"}
    assert [run.state for run in batch.runs] == ["done", "failed", "failed"]
    assert "add --overwrite" in batch.runs[1].error and "no earlier results" in batch.runs[2].error
    assert (tmp_path / "out/b/summary.json").read_text() == "{}"
    assert set(psutil.Process().children()) <= before


def test_every_job_has_a_folder_of_its_own():
    sources = [
        "mon/cam/video.mp4",
        "tue/cam/video.mp4",
        "lap.bag",
        "lap.mcap",
        "./lap.bag",
        "sim:a",
    ]
    names = ["mon_cam_video", "tue_cam_video", "lap", "lap+2", "sim_a"]
    assert [job.name for job in plan(sources, {})] == names
    jobs = plan(["lap"], {"a.file": ["../x", ".._x", 300 * "é"], "b.on": [True]})
    assert [job.name for job in jobs[:2]] == [f"lap/a.file=.._x,b.on=True{n}" for n in ("", "+2")]
    assert len(jobs[2].name.encode()) < 255


def test_a_sweep_takes_lists_and_drops_repeats():
    texts = ["tracker.initial_box:=[1,2,3,4], [5,6,7,8]", "tracker.image.offset:=0.1,0.10"]
    assert checked_sweep(texts) == {
        "tracker.initial_box": [(1, 2, 3, 4), (5, 6, 7, 8)],
        "tracker.image.offset": [0.1],
    }


def test_a_fingerprint_follows_the_files_that_a_job_reads(tmp_path):
    (tmp_path / "bag").mkdir()
    for name in ("bag/a.mcap", "map.yaml"):
        (tmp_path / name).touch()
    job = {"source": str(tmp_path / "bag"), "parameters": {"a.map_file": tmp_path / "map.yaml"}}
    seen = {fingerprint(job)}
    (tmp_path / "bag/out").mkdir()
    (tmp_path / "bag/out/batch.json").touch()
    assert fingerprint(job) in seen
    for name in ("bag/a.mcap", "map.yaml"):
        os.utime(tmp_path / name, (1, 1))
        seen.add(fingerprint(job))
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--sweep=tracker.algorithm"], "write it as NODE.PARAMETER:=A,B"),
        (["--sweep=tracker.algoritm:=a,b"], "algorithm"),
        (["--sweep=tracker.image.offset:=0.1,fast"], "must be a number"),
        (["--sweep=sky.threshold:=5"], "sky is not among the nodes"),
        (["--sweep=tracker.initial_box:=[1,2,3,4]"], "both set and swept"),
        (["--scheduler=no://127.0.0.1:1"], "cannot reach a Dask scheduler"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(cli, tmp_path, words, cause):
    status, _, errors = cli("replay", "lap", *TRACK, *words)
    assert status == 1 and cause in errors and errors.count("\n") == 1
    assert not list(tmp_path.iterdir())
