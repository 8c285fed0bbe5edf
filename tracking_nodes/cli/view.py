"""`tracking-nodes view`."""

import os
import signal
import sys
import webbrowser
from argparse import Namespace
from contextlib import suppress

from tracking_nodes.api.viewing import view
from tracking_nodes.core.errors import FileError
from tracking_nodes.replay.view.recording import Recording
from tracking_nodes.storage.whole_file import replacing
from tracking_nodes.terminal import say


def run(options: Namespace) -> int:
    if options.save:
        return _save(options)
    part = {"start": options.start, "duration": options.duration}
    with view(options.results, port=options.port, **part) as viewer, suppress(KeyboardInterrupt):
        say(f"Viewer: {viewer.url}")
        if not _has_screen():
            say(f"From another machine: ssh -L {viewer.port}:127.0.0.1:{viewer.port} THIS_MACHINE")
        elif not options.no_browser:
            webbrowser.open(viewer.url)
        say("Ctrl-C ends it.")
        while True:
            signal.pause()
    return 0


def _save(options: Namespace) -> int:
    if options.save.exists() and not options.overwrite:
        raise FileError(f"{options.save} exists; add --overwrite to replace it")
    recording = Recording(options.results.resolve(), options.start, options.duration)
    with replacing(options.save, make_folder=True) as draft:
        recording.save(draft)
    say(f"Recording: {options.save.resolve()}")
    return 0


def _has_screen() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
