import re
import subprocess
import sys

from support.scenes import FIRST_BOX, camera_bag


def test_it_counts_what_was_sent_and_what_was_handled(tmp_path):
    line = [sys.executable, "-m", "tracking_nodes.cli.main", "bench", "live"]
    line += [
        camera_bag(tmp_path / "bag", 30),
        "--passes=2",
        "--nodes=tracker",
        f"-ptracker.initial_box:={FIRST_BOX}",
    ]
    out = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    row = re.search(r"tracker +(\d+) +(\d+) +(\d+) .* (\d+) +(\d+) +\d+ *$", out, re.MULTILINE)
    assert row, out
    sent, handled, dropped, memory, latency = map(int, row.groups())
    assert sent == 59 == handled + dropped
    assert handled > 0 and memory > 50 and latency > 0
