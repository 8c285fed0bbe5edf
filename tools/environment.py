"""Creates the virtual environment that `make` runs in, and redoes only what has changed.

Usage: python3 tools/environment.py FOLDER [LOCK]
"""

import hashlib
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NEWEST = "tools/wheels.lock"
MEDIAPIPE = "mediapipe==0.10.21"
HAND_MODEL = re.compile(r"(palm_detection|hand_landmark)_lite\.tflite$")
APT = "On Debian or Ubuntu: sudo apt install"


def main(venv: Path, lock: str = NEWEST) -> None:
    python = venv / "bin" / "python"
    pip = [str(python), "-m", "pip", "install", "--quiet"]
    if distro := os.environ.get("ROS_DISTRO"):
        if lock != NEWEST:
            sys.exit(f"{lock} brings its own rclpy; use a shell without ROS {distro} sourced.")
        needs = ["requirements.txt", "tools/development.txt"]
        step(venv, "libraries", needs, lambda: install_on_distro(venv, pip, distro))
    else:
        step(venv, "libraries", [lock], lambda: install_wheels(venv, pip, lock))
        needs = ["tools/interfaces.py", "tracking_nodes/messages/definitions.py"]
        step(venv, "interfaces", needs, lambda: generate_interfaces(python))
    step(venv, "models", ["tools/environment.py"], lambda: fetch_hand_models(python, venv))
    editable = [*pip, "--no-deps", "--editable", str(ROOT)]
    step(venv, "package", ["setup.py", "package.xml"], lambda: run(editable))


def step(venv: Path, name: str, inputs: list[str], action: Callable[[], None]) -> None:
    """Runs `action` unless it already succeeded here with the same input files."""
    content = b"".join((ROOT / path).read_bytes() for path in inputs)
    digest = hashlib.sha256(bytes(venv) + content).hexdigest()
    stamp = venv / f"{name}.done"
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Setting up {venv.name}: {name}", flush=True)
        action()
        stamp.write_text(digest)


def install_wheels(venv: Path, pip: list[str], lock: str) -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit(
            "The ROS wheels exist for x86-64 Linux only. Source a ROS 2 distro first, or use "
            "`pip install .` and `tracking-nodes demo`, which need no ROS."
        )
    if not (3, 10) <= sys.version_info[:2] <= (3, 13):
        sys.exit("The ROS wheels need Python 3.10 to 3.13: run `make PYTHON=python3.12 ...`.")
    require_compiler()
    create(venv)
    run([*pip, "--no-deps", "--requirement", str(ROOT / lock)])


def install_on_distro(venv: Path, pip: list[str], distro: str) -> None:
    for module in ("rclpy", "numpy", "cv2", "tf2_msgs", "vision_msgs"):
        if importlib.util.find_spec(module) is None:
            sys.exit(
                f"ROS {distro} is sourced, but {sys.executable} cannot import {module}. Run "
                "`rosdep install --from-paths . --ignore-src`, and if this is not the distro's "
                "Python, `make PYTHON=/usr/bin/python3 ...`."
            )
    create(venv, "--system-site-packages")
    # cv_bridge and cv2 are compiled against the distro's NumPy, so pip must not replace it.
    numpy = f"numpy=={importlib.import_module('numpy').__version__}"
    run([*pip, numpy, "--requirement", str(ROOT / "tools/development.txt")])


def fetch_hand_models(python: Path, venv: Path) -> None:
    """For the tests. MediaPipe's wheel holds them, but cannot be installed beside NumPy 2."""
    wheel = ["--platform", "manylinux_2_28_x86_64", "--python-version", "3.11", MEDIAPIPE]
    download = [str(python), "-m", "pip", "download", "--quiet", "--no-deps", *wheel]
    with tempfile.TemporaryDirectory() as folder:
        run([*download, "--dest", folder])
        with zipfile.ZipFile(next(Path(folder).iterdir())) as archive:
            names = filter(HAND_MODEL.search, archive.namelist())
            archive.extractall(venv / "hand_model", list(names))


def generate_interfaces(python: Path) -> None:
    require_compiler()
    run([str(python), str(ROOT / "tools/interfaces.py")])


def require_compiler() -> None:
    tools = {
        "a C compiler": os.environ.get("CC", "cc"),
        "a C++ compiler": os.environ.get("CXX", "c++"),
        "cmake": "cmake",
    }
    missing = [name for name, command in tools.items() if not shutil.which(command.split()[0])]
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing.append("Python's headers")
    if missing:
        sys.exit(
            f"Generating the ROS messages needs {' and '.join(missing)}. "
            f"{APT} build-essential cmake python3-dev"
        )


def create(venv: Path, *options: str) -> None:
    if importlib.util.find_spec("ensurepip") is None:
        sys.exit(f"Python's venv module is incomplete. {APT} python3-venv")
    run([sys.executable, "-m", "venv", "--clear", *options, str(venv)])


def run(command: list[str]) -> None:
    if subprocess.run(command).returncode:
        sys.exit(f"Set-up stopped, because this failed: {' '.join(command)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *sys.argv[2:3])
