"""The desk's commands, installed with their extras. `make test-extras` runs this."""

import signal
import subprocess
import sys
from urllib.request import urlopen

import pytest
from support.data import ROOT
from support.installs import ENVIRONMENT, run, succeed


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_replay_batch_compare_and_view(tmp_path, origin):
    pip, tool = (tmp_path / "venv/bin" / name for name in ("pip", "tracking-nodes"))
    succeed(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    # After a name, pip takes only a URL that has a host.
    url = f"git+file://localhost{ROOT}"
    if origin == "wheel":
        succeed(pip, "wheel", "--no-deps", url, cwd=tmp_path)
        url = next(tmp_path.glob("*.whl")).as_uri()
    succeed(pip, "install", "--no-compile", f"tracking_nodes[batch,view] @ {url}", cwd=tmp_path)

    succeed(tool, "simulate", "pad", "--seconds=1", "--out=flight", cwd=tmp_path)
    assert "tracking-nodes replay flight" in succeed(tool, "info", "flight", cwd=tmp_path)
    succeed(tool, "replay", "flight", "--video", "--out=alone", cwd=tmp_path)
    assert list(tmp_path.glob("alone/*.mp4")) and (tmp_path / "alone/foxglove.json").exists()

    sweep = "--nodes=detector", "--sweep=detector.min_score:=0.3,0.6", "--jobs=2", "--out=batch"
    assert "Runs: 2 done" in succeed(tool, "replay", "flight", *sweep, cwd=tmp_path)
    limit = "--require=detector.frames>1000"
    assert run(tool, "compare", "batch", limit, "--out=both", cwd=tmp_path).returncode == 1
    assert "min_score" in next(tmp_path.glob("both/*.html")).read_text()

    succeed(tool, "view", "alone", "--save=alone.rrd", cwd=tmp_path)
    assert (tmp_path / "alone.rrd").stat().st_size > 10_000
    command = [tool, "view", "alone", "--no-browser"]
    environment = ENVIRONMENT | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as view:
        try:
            with urlopen(view.stdout.readline().split()[-1].decode()) as page:
                assert b"<script" in page.read()
        finally:
            view.send_signal(signal.SIGINT)
    assert view.returncode == 0
