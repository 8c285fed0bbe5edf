"""The nodes split over two network namespaces, which a veth pair joins and nothing else."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support import suite

UNSHARE = "unshare", "--user", "--map-root-user", "--net"


def test_lock_step_over_two_hosts_equals_replay(cli, tmp_path):
    if missing := [tool for tool in ("unshare", "nsenter", "ip") if not shutil.which(tool)]:
        pytest.skip(f"network namespaces need {' and '.join(missing)}")
    trial = [*UNSHARE, "ip", "link", "add", "near", "type", "veth", "peer", "name", "far"]
    if (done := subprocess.run(trial, capture_output=True, text=True, check=False)).returncode:
        pytest.skip(f"this machine refuses network namespaces: {done.stderr.strip()}")
    recording = suite.recording()
    bag, script = recording.bag(tmp_path / "bag"), Path(__file__).with_name("two_hosts.py")
    # The namespaces have no names, so they and the pair end with the last of these processes.
    hosts = subprocess.Popen(
        [*UNSHARE, sys.executable, script, tmp_path, recording.box()],
        env=os.environ | {"PYTHONPATH": str(script.parents[1])},
        start_new_session=True,
    )
    try:
        assert hosts.wait(300) == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(hosts.pid, signal.SIGKILL)

    heard, facts = pickle.loads((tmp_path / "heard.pickle").read_bytes())
    suite.assert_same(heard, suite.replayed(cli, bag, tmp_path / "out", recording.box()))
    assert facts["routes"] == ["192.0.2.0/30"] * 2
    assert not facts["shared_memory"]
    clouds = sum(one.points.nbytes for topic, one in recording.readings if topic == "/points")
    assert facts["bytes_across"] > clouds
    for log in tmp_path.glob("*.log"):
        assert "Traceback" not in log.read_text(), log
    assert "no receipt" not in (tmp_path / "player.log").read_text()
