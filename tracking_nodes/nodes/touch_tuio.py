"""Sends the touches to a TUIO client, often enough that lost packets leave no cursor behind."""

import socket
import time

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.touch.events import Cursor, TouchFrame
from tracking_nodes.messages.tuio import REPEAT, tuio_packets

_FIRST_REPEAT, _LAST_REPEAT = 0.04, 1.0
"""Seconds until the state is sent again. The wait doubles from the first to the last."""
_FAREWELLS, _FAREWELL_GAP = 10, 0.005
_FRAMES = 2**31 - 1


class TuioOutput:
    def __init__(self, host: str, port: int) -> None:
        try:
            self._address = socket.gethostbyname(host), port
        except (OSError, UnicodeError):
            raise ParameterError(
                f"tuio_host {host!r} is no known name or IPv4 address; the port goes in tuio_port"
            ) from None
        self.problem = ""
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._source = f"tracking_nodes@{socket.gethostname()}"
        self._cursors: tuple[Cursor, ...] = ()
        # Clients drop frames just behind the last that they saw, so a restart must begin ahead.
        self._frame = time.time_ns() // 1_000_000
        self._wait, self._due = _FIRST_REPEAT, 0.0

    def send(self, moment: TouchFrame) -> None:
        if moment.cursors or self._cursors:
            self._cursors, self._wait = moment.cursors, _FIRST_REPEAT
            self._frame += 1
            self._transmit(self._frame % _FRAMES + 1)

    def keep_alive(self) -> float:
        """Repeats the state if that is due. Returns the seconds until it next is."""
        if time.monotonic() >= self._due:
            self._wait = min(2 * self._wait, _LAST_REPEAT)
            self._transmit(REPEAT)
        return max(self._due - time.monotonic(), 0.0)

    def close(self) -> None:
        self._cursors = ()
        for _ in range(_FAREWELLS):
            self._transmit(REPEAT)
            time.sleep(_FAREWELL_GAP)
        self._socket.close()

    def _transmit(self, frame: int) -> None:
        self._due = time.monotonic() + self._wait
        try:
            for packet in tuio_packets(self._source, self._cursors, frame):
                self._socket.sendto(packet, self._address)
        except OSError as error:
            self.problem = f"cannot send TUIO to {self._address[0]}: {error.strerror}"
        else:
            self.problem = ""
