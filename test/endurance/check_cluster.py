"""A batch through `dask scheduler` and `dask worker`, whose processes take a while to start."""

import json

import psutil
from support.scenes import FIRST_BOX, camera_bag

import tracking_nodes as tn
from tracking_nodes.benchmarks.batch.benchmark import loopback_cluster


def test_a_cluster_finishes_without_one_of_its_workers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        camera_bag(tmp_path / name, 5)
    with loopback_cluster(tmp_path) as (address, workers):

        def kill_one_at_work(share, runs):
            for worker in workers:
                if all(one.poll() is None for one in workers) and has_a_run(worker):
                    worker.kill()
                    worker.wait()

        def has_a_run(worker):
            return any(
                "serve" in str(one.cmdline()) for one in psutil.Process(worker.pid).children()
            )

        box = {"tracker.initial_box": FIRST_BOX}
        batch = tn.replay_many(
            ["a", "b"], ["tracker"], box, scheduler=address, progress=kill_one_at_work
        )
        assert sum(worker.poll() is None for worker in workers) == 1
    assert [run.state for run in batch.runs] == ["done", "done"]
    assert json.loads((batch.folder / "b/summary.json").read_text())["tracker"]["frames"] == 5
