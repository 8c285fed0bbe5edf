import json
import re
import subprocess
import sys

from support.scenes import read_rows

from tracking_nodes.storage.tum_file import read_tum
from tracking_nodes.storage.visual_map import read_map


def test_the_live_demo_ends_by_itself_with_errors_against_truth(tmp_path):
    command = [sys.executable, "-m", "tracking_nodes.cli.main", "demo", "--live"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    out = tmp_path / "results/demo"
    assert f"Report: {out / 'report.html'}" in done.stdout
    assert float(re.search(r"Success AUC +(\S+)", done.stdout)[1]) > 0.7
    summary = json.loads((out / "summary.json").read_text())
    assert len(read_rows(out / "target.csv")) == summary["tracker"]["frames"]
    assert summary["tracker"]["frames"] == 406
    assert not any(node.get("dropped") for node in summary.values())
    assert {log.stem for log in out.glob("**/logs/*")} == {"player", *summary}

    assert float(re.search(r"Median position error \(m\) +(\S+)", done.stdout)[1]) < 0.25
    assert len({row["id"] for row in read_rows(out / "objects.csv")}) > 5

    odometry, corrected, laser = map(float, re.findall(r"ATE \(m\) +(\S+)", done.stdout))
    assert odometry < 0.2 > corrected
    assert re.search(r"False loops +0", done.stdout)
    global_map = read_map(out / "visual_map.npz")
    assert len(read_rows(out / "loops.csv")) == len(global_map.loops()) > 0
    poses = len(read_tum(out / "trajectory.tum").stamps)
    assert poses > 0.9 * summary["visual_odometry"]["frames"]

    assert laser < 0.2 and (out / "laser/map.pgm").exists()
    assert float(re.search(r"Inclination error, RMS +([\d.]+)", done.stdout)[1]) < 2
    assert float(re.search(r"3D RMSE \(cm\) +(\S+)", done.stdout)[1]) < 2
    assert len(read_tum(out / "target/target.tum").stamps) == 90

    assert re.search(r"Gestures recognised +8 of 8", done.stdout)
    assert len(read_rows(out / "touch_wall/gestures.csv")) == 8
    events = [row["event"] for row in read_rows(out / "touch_wall/touches.csv")]
    assert (events.count("press"), events.count("click")) == (11, 2)

    assert re.search(r"Arrived behind the person +yes", done.stdout)
    assert re.search(r"Steps behind someone else +0", done.stdout)
    assert len(read_rows(out / "follow/follow.csv")) == 450
