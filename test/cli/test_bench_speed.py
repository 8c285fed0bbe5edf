import re
import subprocess
import sys
from subprocess import PIPE

import pytest

from tracking_nodes import registry
from tracking_nodes.benchmarks.speed import benchmark
from tracking_nodes.benchmarks.speed.benchmark import Measured
from tracking_nodes.benchmarks.speed.cases import CASES
from tracking_nodes.benchmarks.speed.gaps import worst_first
from tracking_nodes.benchmarks.speed.offline import Decoding
from tracking_nodes.benchmarks.speed.process import Cost, MemoryWatch, run_module
from tracking_nodes.benchmarks.speed.recordings import recorded
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.sources.open_source import open_source


def test_every_capability_has_a_case_with_its_own_inputs_and_output():
    assert list(CASES) == list(registry.CAPABILITIES)
    for node, case in CASES.items():
        kind = registry.capability(node)
        assert set(case.inputs.split()) <= {one.name for one in kind.INPUTS}
        assert case.output in {one.topic for one in kind.OUTPUTS}


def test_a_capability_runs_through_every_interface(tmp_path):
    line = [sys.executable, "-m", "tracking_nodes.cli.main", "bench", "speed", "--nodes=touch"]
    line += ["--sizes=small", "--parts=python,replay,live,peer,start", f"--bags={tmp_path}"]
    out = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    row = re.search(r"touch +small +no peer +(\d+) +- +(.*)", out)
    assert row, out
    with open_source(tmp_path / "hands_small") as bag:
        assert int(row[1]) == bag.topics["/gesture/hands"].count
    *seconds, python, replay, live, adds, start = map(float, row[2].split())
    assert len(seconds) == 3 and min(*seconds, start) > 0
    assert 0 < adds <= seconds[1]
    assert min(python, replay, live) > 10


def test_a_large_input_has_ten_times_the_beams_and_is_written_once(tmp_path):
    def beams(size):
        with open_source(recorded("corridor", size, tmp_path)) as bag:
            return len(next(bag.readings(["/scan"]))[1].ranges)

    assert (beams("small"), beams("large")) == (640, 6400)
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*")}
    beams("large")
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*")}


def with_worker(work):
    return f"import subprocess, sys; subprocess.run([sys.executable, '-c', {work!r}])"


def test_cpu_time_includes_a_workers():
    code = with_worker("import time\nwhile time.process_time() < 0.3: pass")
    assert run_module("timeit", "-n1", "-r1", code)[0] >= 0.3


def test_memory_includes_a_workers():
    code = with_worker("held = b'x' * 80_000_000; print(flush=True); input()")
    with subprocess.Popen([sys.executable, "-c", code], stdin=PIPE, stdout=PIPE) as process:
        process.stdout.readline()
        with MemoryWatch(process.pid) as memory:
            pass
        process.communicate(b"\n")
    assert 80 < memory.megabytes < 130


def test_a_part_that_fails_is_noted_with_its_cause(tmp_path, monkeypatch):
    monkeypatch.setitem(CASES, "attitude", CASES["attitude"]._replace(values=lambda *_: {"no": 1}))
    found = benchmark.measure("attitude", "small", ["python"], tmp_path)
    assert found.decoding[:2] == (400, pytest.approx(10))
    assert not found.costs and re.search("status 1: .*no", found.failures["python"])
    with pytest.raises(ExpectedError, match="No module named"):
        run_module("tracking_nodes.absent")


def test_the_worst_gaps_come_first_and_goals_that_are_met_are_left_out():
    small = Measured("sky", "small", Decoding(100, 50.0, 0.1), start=0.9)
    small.costs = {
        "replay": Cost(2.3, 200, 10.0),
        "live": Cost(3.0, 180, 12.0),
        "peer": Cost(2.0, 90, 5.0),
    }
    large = Measured("sky", "large", Decoding(10, 50.0, 0.1), {"replay": Cost(5.0, 400, 250.0)})
    found = [(gap.what, round(gap.factor, 2)) for gap in worst_first([small, large], info=0.3)]
    assert found == [
        ("A reading, by the peer's (ms)", 4.0),
        ("Whole process, live, by the peer's (s)", 3.0),
        ("A reading, by the small one's (ms)", 2.5),
        ("Replay adds (s)", 1.5),
        ("Memory, live (MB)", 1.2),
    ]


def test_an_unknown_name_is_refused_in_one_line(cli):
    status, _, error = cli("bench", "speed", "--sizes", "larg")
    assert status == 1 and error.count("\n") == 1 and "large" in error
