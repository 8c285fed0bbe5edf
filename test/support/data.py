"""Real recordings, which lie beside the checkout where there are any."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
_DATA = Path(os.environ.get("TRACKING_NODES_DATA", ROOT.parent / "shared" / "data"))


def real(name):
    if not _DATA.is_dir():
        pytest.skip("the real recordings are absent; set TRACKING_NODES_DATA to their folder")
    return _DATA / name
