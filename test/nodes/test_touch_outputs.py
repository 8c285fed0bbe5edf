import sys
import time
from contextlib import closing

import pytest
from support.tuio_client import TuioClient, parse

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.touch.events import Cursor, TouchFrame
from tracking_nodes.messages.tuio import tuio_packets
from tracking_nodes.nodes.touch_mouse import MouseOutput
from tracking_nodes.nodes.touch_tuio import TuioOutput

DOWN, UP = TouchFrame(0, (), (Cursor(1, (0.25, 0.5)),)), TouchFrame(0, ())


def test_a_split_frame_names_every_cursor_in_each_packet():
    cursors = [Cursor(number, (0, 1)) for number in range(80)]
    synchronised = list(map(parse, tuio_packets("tracking_nodes@" + "x" * 64, cursors, 7)))
    assert len(synchronised) > 1
    assert all((alive, frame) == (list(range(80)), 7) for alive, _, frame in synchronised)
    assert [number for _, sets, _ in synchronised for number in sets] == list(range(80))


def test_a_client_that_loses_a_fifth_of_the_packets_ends_with_no_cursors():
    """Lost releases are what matters, so it goes on until five have been."""
    with closing(TuioClient(loss=0.2)) as client:
        server, stuck = TuioOutput("127.0.0.1", client.port), 0
        while stuck < 5:
            server.send(DOWN)
            server.send(UP)
            stuck += bool(client.alive())
            for _ in range(6):
                if client.alive():
                    time.sleep(server.keep_alive())
                    server.keep_alive()
            assert not client.alive()
        while not client.alive():
            server.send(DOWN)
        server.close()
        assert not client.alive()


def test_a_restarted_server_is_not_taken_for_late_and_an_idle_one_repeats():
    with closing(TuioClient()) as client:
        with closing(TuioOutput("127.0.0.1", client.port)) as server:
            for _ in range(20):
                server.send(DOWN)
        assert not client.alive()
        with closing(TuioOutput("127.0.0.1", client.port)) as server:
            server.send(DOWN)
            assert (client.alive(), client.late) == ({1}, 0)
            for _ in range(5):
                time.sleep(server.keep_alive())
            assert 0.5 < server.keep_alive() <= 1
            assert client.alive() == {1}
            assert len(client.paths[1]) >= 21 + 5


def test_a_malformed_host_is_named():
    with closing(TuioClient()) as client, pytest.raises(ParameterError, match="tuio_host 'a"):
        TuioOutput("a..b", client.port)


def test_the_mouse_names_its_missing_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "pynput", None)
    with pytest.raises(ParameterError, match="pip install pynput"):
        MouseOutput(())
