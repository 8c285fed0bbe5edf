"""The requirements resolve to wheels on each distro's platform, as docs/install.md says.

`make test-distros` runs this. It needs a package index, and installs nothing.
"""

import subprocess
import sys

import pytest
from support.data import ROOT

JAZZY, LYRICAL, HUMBLE = ("3.12", "2_39"), ("3.14", "2_39"), ("3.10", "2_35")
"""Python's version, and glibc's or an older one."""


def resolve(distro, machine, numpy):
    python, glibc = distro
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--only-binary", ":all:"]
    command += ["--python-version", python, "--python-platform", f"{machine}-manylinux_{glibc}"]
    wanted = f"{(ROOT / 'requirements.txt').read_text()}\nnumpy=={numpy}\n"
    return subprocess.run(command, input=wanted, capture_output=True, text=True)


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
@pytest.mark.parametrize(
    ("distro", "numpy"),
    [(JAZZY, "1.26.4"), (LYRICAL, "2.3.4"), (HUMBLE, "1.26.4")],
    ids=["Jazzy", "Lyrical", "Humble with a newer NumPy"],
)
def test_they_resolve_and_bring_no_second_opencv(distro, numpy, machine):
    done = resolve(distro, machine, numpy)
    assert done.returncode == 0, done.stderr
    assert "gtsam==" in done.stdout
    assert "opencv" not in done.stdout


def test_humbles_own_numpy_is_too_old():
    assert "No solution" in resolve(HUMBLE, "x86_64", "1.21.5").stderr
