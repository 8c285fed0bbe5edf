"""Installs as a user without ROS would. `make test-install` runs this; it needs a package index."""

import sys

import cv2
from support.data import ROOT
from support.installs import run, succeed
from support.scenes import read_rows

from tracking_nodes.storage.target_pictures import sign

LOAD_EVERY_NODE = """
import tracking_nodes.cli.demo
import tracking_nodes as tn

[getattr(tn, name) for name in tn.__all__]
"""


def test_from_a_wheel_and_from_a_git_url(tmp_path):
    python, pip, tool = (tmp_path / "venv/bin" / n for n in ("python", "pip", "tracking-nodes"))
    succeed("git", "clone", ROOT, "clone", cwd=tmp_path)
    succeed(sys.executable, "-m", "build", "--outdir", "dist", "clone", cwd=tmp_path)
    succeed(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    picture = tmp_path / "sign.png"
    small = cv2.resize(sign()[..., :3], (100, 100), interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(picture), cv2.copyMakeBorder(small, *[150] * 4, 0, value=(170, 170, 170)))

    for number, origin in enumerate((next(tmp_path.glob("dist/*.whl")), f"git+{ROOT.as_uri()}")):
        succeed(pip, "install", "--no-compile", origin, cwd=tmp_path)
        assert not (tool.parent / "touch").exists()
        succeed(python, "-c", LOAD_EVERY_NODE, cwd=tmp_path)
        # The detector compiles nothing, and needs the model that is packed with the code.
        succeed(tool, "replay", picture, "--nodes=detector", f"--out={number}", cwd=tmp_path)
        assert [row["label"] for row in read_rows(tmp_path / f"{number}/detections.csv")] == [
            "sign"
        ]
        assert "detector" in (tmp_path / f"{number}/report.html").read_text()
        assert "--live needs ROS 2" in run(tool, "demo", "--live", cwd=tmp_path).stderr
        succeed(pip, "uninstall", "--yes", "tracking_nodes", cwd=tmp_path)
        assert not tool.exists()
