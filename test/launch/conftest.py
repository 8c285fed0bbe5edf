import os
import shutil

import pytest
from support.data import ROOT
from support.workspace import colcon_build


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    prefix = colcon_build(tmp_path_factory.mktemp("workspace"))
    (installed,) = prefix.glob("**/*-packages/tracking_nodes")
    share_kernels(ROOT / "tracking_nodes", installed)
    return prefix


def share_kernels(source, installed):
    """Saves a minute of compiling. numba trusts a cache if its module's size and time fit."""
    for cached in source.rglob("*.nb[ic]"):
        module = cached.parent.with_name(f"{cached.name.split('.')[0]}.py")
        twin = installed / module.relative_to(source)
        if twin.exists():
            os.utime(twin, ns=(module.stat().st_atime_ns, module.stat().st_mtime_ns))
            (twin.parent / "__pycache__").mkdir(exist_ok=True)
            shutil.copy(cached, twin.parent / "__pycache__")
