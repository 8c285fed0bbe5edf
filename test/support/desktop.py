"""A real X server of the test's own, with a window that records what the mouse does."""

import os
import subprocess
from contextlib import suppress

from Xlib import X
from Xlib.display import Display
from Xlib.error import ConnectionClosedError, XError
from Xlib.ext import xtest

_KINDS = {X.ButtonPress: "down", X.ButtonRelease: "up", X.MotionNotify: "drag"}


class Desktop:
    """1000 by 500 pixels."""

    def __init__(self):
        # The server chooses a free display, and writes its number when it is ready.
        reader, writer = os.pipe()
        command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1000x500x24"]
        self._server = subprocess.Popen(
            [*command, "-nolisten", "tcp"], pass_fds=[writer], stderr=subprocess.DEVNULL
        )
        os.close(writer)
        with open(reader) as number:
            self.name = f":{int(number.readline())}"
        self._display = Display(self.name)
        mask = X.ButtonPressMask | X.ButtonReleaseMask | X.Button1MotionMask
        root = self._display.screen().root
        root.create_window(0, 0, 1000, 500, 0, X.CopyFromParent, event_mask=mask).map()
        self._display.sync()
        self._events = []

    def events(self):
        """All so far, as ("down", "drag" or "up", x, y)."""
        self._display.sync()
        while self._display.pending_events():
            event = self._display.next_event()
            if kind := _KINDS.get(event.type):
                assert kind == "drag" or event.detail == X.Button1
                self._events.append((kind, event.event_x, event.event_y))
        return self._events

    def window(self, title):
        """The left, top, width and height of the window with this in its title, once it shows."""
        # It may close meanwhile.
        with suppress(XError):
            for one in self._display.screen().root.query_tree().children:
                if (
                    title in (one.get_wm_name() or "")
                    and one.get_attributes().map_state == X.IsViewable
                ):
                    place = one.get_geometry()
                    return place.x, place.y, place.width, place.height
        return None

    def drag(self, start, end):
        xtest.fake_input(self._display, X.MotionNotify, x=start[0], y=start[1])
        xtest.fake_input(self._display, X.ButtonPress, X.Button1)
        xtest.fake_input(self._display, X.MotionNotify, x=end[0], y=end[1])
        xtest.fake_input(self._display, X.ButtonRelease, X.Button1)
        self._display.sync()

    def pressed(self):
        return bool(self._display.screen().root.query_pointer().mask & X.Button1Mask)

    def close(self):
        with suppress(ConnectionClosedError):
            self._display.close()
        self._server.terminate()
        self._server.wait()
