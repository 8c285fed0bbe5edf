"""A TUIO 1.1 cursor client, written from the wire format. It shares no code with the server."""

import random
import socket
import struct


def _text(data):
    end = data.index(b"\0")
    return data[:end].decode(), data[(end + 4) // 4 * 4 :]


def _message(data):
    address, data = _text(data)
    tags, data = _text(data)
    assert (address, tags[0]) == ("/tuio/2Dcur", ",")
    values = []
    for tag in tags[1:]:
        if tag == "s":
            value, data = _text(data)
        else:
            (value,), data = struct.unpack(">" + {"i": "i", "f": "f"}[tag], data[:4]), data[4:]
        values.append(value)
    assert not data
    return tags[1:], values


def parse(packet):
    """The living ids, the `set` values by id and the frame number of a well-formed bundle."""
    assert packet[:16] == b"#bundle\0" + struct.pack(">Q", 1), "not an immediate bundle"
    assert len(packet) <= 1472
    messages, rest = [], packet[16:]
    while rest:
        (size,) = struct.unpack(">i", rest[:4])
        messages.append(_message(rest[4 : 4 + size]))
        rest = rest[4 + size :]
    commands = [values[0] for _, values in messages]
    assert commands == ["source", "alive", *["set"] * (len(messages) - 3), "fseq"]
    (_, source), (alive_tags, alive), *sets, (frame_tags, frame) = messages
    assert "@" in source[1]
    assert (alive_tags, frame_tags) == ("s" + "i" * (len(alive) - 1), "si")
    assert all(tags == "sifffff" for tags, _ in sets)
    return alive[1:], {values[1]: tuple(values[2:]) for _, values in sets}, frame[1]


class TuioClient:
    """Listens on a free loopback port, and throws the share `loss` of the packets away."""

    def __init__(self, loss=0.0, seed=0):
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self.port = self._socket.getsockname()[1]
        self._loss, self._random = loss, random.Random(seed)
        self._alive, self._frame = set(), 0
        self.packets = self.lost = self.late = 0
        self.paths = {}
        """By id, every x, y, x velocity, y velocity and acceleration that it was given."""

    def alive(self):
        """Takes in what has arrived, and gives the ids of the cursors that it shows."""
        while True:
            try:
                packet = self._socket.recv(65536)
            except BlockingIOError:
                return self._alive
            self.packets += 1
            if self._random.random() < self._loss:
                self.lost += 1
            else:
                self._take(*parse(packet))

    def close(self):
        self._socket.close()

    def _take(self, alive, sets, frame):
        if frame > 0:
            if 0 < self._frame - frame <= 100:
                self.late += 1
                return
            self._frame = frame
        assert sets.keys() <= set(alive)
        self._alive = set(alive)
        for number, values in sets.items():
            self.paths.setdefault(number, []).append(values)
