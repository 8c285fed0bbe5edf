import os
import subprocess
import sys

import pytest

TABLES = """
import importlib, pkgutil, zlib
import numpy as np
import tracking_nodes.core as core

for found in pkgutil.walk_packages(core.__path__, "tracking_nodes.core."):
    for name, value in vars(importlib.import_module(found.name)).items():
        if isinstance(value, np.ndarray):
            print(found.name, name, zlib.crc32(value.tobytes()))
"""


def tables(threads):
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": str(threads)}
    printed = subprocess.check_output([sys.executable, "-c", TABLES], env=environment, text=True)
    return set(printed.splitlines())


@pytest.mark.skipif(os.cpu_count() == 1, reason="BLAS starts no threads on one core")
def test_tables_made_on_import_do_not_depend_on_the_callers_threads():
    alone = tables(1)
    assert any("tracking.features _TABLE" in line for line in alone)
    assert tables(2) == alone
