import re
import subprocess
import sys

from support.scenes import FIRST_BOX, camera_bag


def test_it_counts_what_was_sent_and_what_was_handled(tmp_path):
    line = [sys.executable, "-m", "tracking_nodes.cli.main", "bench", "live"]
    line += [
        camera_bag(tmp_path / "bag", 30),
        "--passes=2",
        "--nodes=tracker,tf_tree",
        "--composed",
        f"-ptracker.initial_box:={FIRST_BOX}",
    ]
    out = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    row = re.search(r"tracker +(\d+) +(\d+) +(\d+) .* (\d+) +\d+ *$", out, re.MULTILINE)
    assert row, out
    sent, handled, dropped, latency = map(int, row.groups())
    assert sent == 59 == handled + dropped
    assert handled > 0 and latency > 0
    outside, memory, pss = re.search(r"composed +\S+ +([\d.]+) +(\d+) +(\d+)", out).groups()
    assert float(outside) > 0 and int(memory) > 50 and int(pss) > 10
    assert re.search(r"Idle, /clock at \d+ Hz.*composed +[\d.]+%", out, re.DOTALL)
