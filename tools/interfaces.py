"""Generates tf2_msgs and vision_msgs, which have no wheel, into the running environment."""

import os
import re
import runpy
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
PREFIX = Path(sys.prefix)

CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project({name})
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
rosidl_generate_interfaces({name} {files} DEPENDENCIES geometry_msgs std_msgs)
ament_package()
"""

MANIFEST = """\
<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>Generated for tracking_nodes.</description>
  <maintainer email="maintainers@tracking-nodes.example">tracking_nodes</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""


def repair_include_folders() -> None:
    """The wheels' CMake exports name the header folders of the machine that built them."""
    ours = f'"{sysconfig.get_path("include")};{np.get_include()}"'
    for path in PREFIX.glob("share/*/cmake/*rosidl_generator_pyExport.cmake"):
        path.write_text(re.sub(r'"/opt/python/[^"]*"', ours, path.read_text()))


def generate(name: str, messages: dict[str, list[str]], folder: Path) -> None:
    (folder / "msg").mkdir()
    for message, fields in messages.items():
        (folder / "msg" / f"{message}.msg").write_text("\n".join(fields) + "\n")
    files = " ".join(f"msg/{message}.msg" for message in messages)
    (folder / "CMakeLists.txt").write_text(CMAKE.format(name=name, files=files))
    (folder / "package.xml").write_text(MANIFEST.format(name=name))
    cmake(
        folder,
        "-S.",
        "-Bbuild",
        f"-DCMAKE_INSTALL_PREFIX={PREFIX}",
        f"-DPython3_EXECUTABLE={sys.executable}",
        "-DBUILD_TESTING=OFF",
    )
    cmake(folder, "--build", "build", "--target", "install", "--parallel", str(os.cpu_count()))


def cmake(folder: Path, *arguments: str) -> None:
    environment = os.environ | {
        "AMENT_PREFIX_PATH": str(PREFIX),
        "CMAKE_PREFIX_PATH": str(PREFIX),
        "PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    done = subprocess.run(
        ["cmake", *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def main() -> None:
    repair_include_folders()
    definitions = runpy.run_path(str(ROOT / "tracking_nodes/messages/definitions.py"))
    for name, messages in definitions["DEFINITIONS"].items():
        with tempfile.TemporaryDirectory() as folder:
            generate(name, messages, Path(folder))


if __name__ == "__main__":
    main()
