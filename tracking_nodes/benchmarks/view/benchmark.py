"""Starts `tracking-nodes view`, and watches its page in a browser that is already open."""

import math
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from tracking_nodes.benchmarks.batch.benchmark import COMMAND
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.replay.results_folder import BAG, RUN
from tracking_nodes.replay.view.outputs import open_result_bag
from tracking_nodes.storage.bag_writer import BagWriter

_STATE = "() => { try { return Array.from(viewer.viewer_state()) } catch { return [] } }"
_LAST_TIME = re.compile(
    rb"\x04time\x10\x02\x1a.(?:\x08[\x80-\xff]*.)?\x10([\x80-\xff]*.)", re.DOTALL
)
"""The end of the timeline in the viewer's state, which is a protobuf message."""
_POLL, _PATIENCE = 0.1, 180.0
"""Seconds."""


class Milestone(NamedTuple):
    """Seconds since the command was started."""

    wall: float
    command_cpu: float
    page_cpu: float
    drawing_cpu: float
    """Of the browser's GPU process, which draws in software on a machine without a GPU."""


def lengthen(results: Path, folder: Path, length: int) -> int:
    """Writes the results' bag again and again, up to `length` ns or more. Gives its length."""
    with open_result_bag(results) as bag, closing(BagWriter(folder / BAG)) as writer:
        period = max(bag.end - bag.start, 1)
        for number in range(passes := math.ceil(length / period)):
            for entry in bag.read(bag.topics):
                assert entry.serialized
                topic, when = entry.topic, entry.time + number * period
                writer.write_serialized(topic.name, topic.type, entry.serialized(), when)
    if (results / RUN).exists():
        shutil.copy(results / RUN, folder)
    return passes * period


@contextmanager
def browser_page(program: str) -> Iterator[Any]:
    """Headless, and unable to look up any name."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        raise ExpectedError("driving a browser needs: pip install playwright") from None
    if not (path := shutil.which(program)):
        raise ExpectedError(f"there is no {program}; install Chromium, or name it with --browser")
    flags = [
        "--enable-unsafe-swiftshader",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with (
        sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=path, args=flags)) as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        # For a driver, though not for a user, the browser traces each log line through the Wasm.
        page.add_init_script("console.debug = console.info = console.warn = () => {}")
        yield page


def opening(folder: Path, length: int, page: Any) -> dict[str, Milestone]:
    began, before = time.monotonic(), _browser_cpu()
    conditions: dict[str, Callable[[bytes], bool]] = {
        "The first data is shown": lambda state: last_time(state) > 0,
        "The whole timeline can be scrubbed": lambda state: last_time(state) > 0.99 * length,
    }
    command = [*COMMAND, "view", str(folder), "--port=0", "--no-browser"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:

        def now() -> Milestone:
            in_page, drawing = (a - b for a, b in zip(_browser_cpu(), before, strict=True))
            return Milestone(time.monotonic() - began, _cpu(server), in_page, drawing)

        try:
            if not (words := server.stdout.readline().split()):
                raise ExpectedError("the viewer did not start")
            moments = {"The address is printed": now()}
            page.goto(words[-1])
            for name, reached in conditions.items():
                while not reached(viewer_state(page)):
                    if time.monotonic() > began + _PATIENCE:
                        raise ExpectedError(f"{name.lower()}: not after {_PATIENCE:.0f} s")
                    time.sleep(_POLL)
                moments[name] = now()
        finally:
            server.terminate()
    return moments


def viewer_state(page: Any) -> bytes:
    return bytes(page.evaluate(_STATE))


def last_time(state: bytes) -> int:
    found = _LAST_TIME.search(state)
    return sum((byte & 127) << 7 * at for at, byte in enumerate(found[1])) if found else 0


def _browser_cpu() -> tuple[float, float]:
    seconds = {"--type=renderer": 0.0, "--type=gpu-process": 0.0}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            for kind in seconds.keys() & " ".join(process.cmdline()).split():
                seconds[kind] += _cpu(process)
    return seconds["--type=renderer"], seconds["--type=gpu-process"]


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
