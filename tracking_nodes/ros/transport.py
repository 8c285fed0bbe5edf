"""How a process uses Fast DDS, so that killing a node never stalls a driver.

A subscriber that is killed while it reads a publisher's shared memory never gives those buffers
back, and the publisher's large messages stop for good. So nodes receive over UDP, and a publisher
of sensor data, whose subscribers may be anyone's, takes more shared memory.
"""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

RECEIVER, PUBLISHER = (Path(__file__).with_name(one) for one in ("receiver.xml", "fastdds.xml"))

_OLD_VARIABLE, _VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_USERS_VARIABLES = (_OLD_VARIABLE, _VARIABLE, "FASTDDS_BUILTIN_TRANSPORTS")
_USERS_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_RECEIVE_BUFFER = 16 << 20
"""Bytes, for a few 1080p frames. Linux caps it at `net.core.rmem_max`, and fills it on demand."""

_lock = threading.Lock()
"""Composed nodes start on threads, which share the environment."""


@contextmanager
def fast_dds_profile(profile: Path) -> Iterator[None]:
    """For a process's first node, made within it. A user's own settings are left alone."""
    with _lock, _profile(profile):
        yield


@contextmanager
def _profile(profile: Path) -> Iterator[None]:
    users_own = any(map(os.environ.get, _USERS_VARIABLES)) or any(map(os.path.exists, _USERS_FILES))
    if users_own or "fastrtps" not in get_rmw_implementation_identifier():
        yield
        return
    # Fast DDS 2 reads only the old name. With version 3, from Kilted on, that draws a warning.
    variable = (
        _VARIABLE if "libfastdds.so" in Path("/proc/self/maps").read_text() else _OLD_VARIABLE
    )
    os.environ[variable] = str(profile)
    try:
        yield
    finally:
        del os.environ[variable]
    _widen_receive_buffers()


def _widen_receive_buffers() -> None:
    """A profile cannot do this for the sockets that ROS itself adds on localhost."""
    for number in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            if os.readlink(f"/proc/self/fd/{number}").startswith("socket:"):
                with socket.socket(fileno=os.dup(int(number))) as one:
                    if one.type == socket.SOCK_DGRAM:
                        one.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER)
