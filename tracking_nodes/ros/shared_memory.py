"""Gives a publisher of sensor data enough shared memory to outlast subscribers that are killed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_USERS_OWN = (_VARIABLE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")


@contextmanager
def roomy_memory() -> Iterator[None]:
    """For a process's first node, made within it. A user's own settings are left alone."""
    if os.environ.keys() & _USERS_OWN or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        yield
        return
    os.environ[_VARIABLE] = str(Path(__file__).with_name("fastdds.xml"))
    try:
        yield
    finally:
        del os.environ[_VARIABLE]
