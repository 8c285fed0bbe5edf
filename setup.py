import runpy
import sys
from glob import glob
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "tracking_nodes"

# `colcon build --symlink-install` runs this file through a link in another folder.
source = Path(__file__).resolve().parent
NODES = runpy.run_path(str(source / NAME / "registry.py"))["NODES"]
manifest = ElementTree.parse(source / "package.xml")
lines = (source / "requirements.txt").read_text(encoding="utf-8").splitlines()
libraries = [line for line in lines if line and not line.startswith("#")]
# A wheel's commands go on PATH, where the node `touch` would hide the system's. colcon builds none.
for_pip = any(word in sys.argv for word in ("bdist_wheel", "editable_wheel", "dist_info"))

setup(
    name=NAME,
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={
        NAME: ["py.typed", "models/*", "ros/*.xml"],
        "": ["*.html"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml", f"{NAME}/ros/fastdds.xml"]),
        *((f"share/{NAME}/{name}", glob(f"{name}/*")) for name in ("config", "launch", "rviz")),
    ],
    install_requires=[*libraries, "numpy>=1.26", "opencv-python-headless>=4.6"],
    extras_require={
        "batch": ["distributed>=2024.1"],
        "export": [
            "huggingface_hub>=0.23",
            "onnx>=1.15",
            "timm>=1.0",
            "torch>=2.5",
            "transformers>=5",
        ],
        "fits": ["astropy>=5.3"],
        "hands": ["ai-edge-litert>=1.2", "huggingface_hub>=0.23"],
        "hub": ["huggingface_hub>=0.23"],
        "mouse": ["pynput>=1.7"],
        "test": ["pytest"],
        "train": ["onnx>=1.15", "scikit-image>=0.20", "timm>=0.9", "torch>=2.2"],
        # `numpy1` only keeps pyarrow at a release that runs with both NumPy 1.26 and 2.
        "view": ["rerun-sdk[numpy1]>=0.47,<0.48"],
    },
    entry_points={
        "console_scripts": [
            f"tracking-nodes = {NAME}.cli.main:main",
            *(f"{node} = {NAME}.nodes.main:{node}" for node in (*NODES, "composed") if not for_pip),
        ]
    },
)
