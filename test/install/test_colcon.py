import subprocess

import pytest
from support.workspace import colcon_build


@pytest.mark.parametrize("options", [(), ("--symlink-install",)], ids=["copied", "linked"])
def test_what_colcon_installs_runs(tmp_path, options):
    programs = colcon_build(tmp_path, *options) / "lib/tracking_nodes"
    script = f". install/setup.sh && {programs}/tracking-nodes replay sim:room --nodes tf_tree"
    subprocess.run(["sh", "-c", script], cwd=tmp_path, check=True)
    assert "base_footprint" in (tmp_path / "results/sim_room/report.html").read_text()
    nodes = {"player", "tf_tree", "tracker", "visual_odometry", "loop_closure"}
    assert nodes < {path.name for path in programs.iterdir()}
