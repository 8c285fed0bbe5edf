"""Starts `tracking-nodes view`, and watches its page in a browser that is already open."""

import math
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from tracking_nodes.benchmarks.batch.benchmark import COMMAND
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.replay.results_folder import BAG, RUN
from tracking_nodes.replay.view.outputs import open_result_bag
from tracking_nodes.storage.bag_writer import BagWriter

_SPAN = """() => {
    const id = window.viewer?.get_active_recording_id();
    const range = id && viewer.get_timeline_time_range(id, "time");
    return range ? range.max - range.min : 0;
}"""
_LOADED = """() => performance.getEntriesByType("resource").some((e) => e.name.endsWith(".rrd"))"""
_PATIENCE = 900_000
"""Milliseconds."""


class Moment(NamedTuple):
    """Seconds since the command was started."""

    wall: float
    command_cpu: float
    browser_cpu: float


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
        yield browser.new_page(viewport={"width": 1280, "height": 800})


def opening(folder: Path, length: int, page: Any) -> dict[str, Moment]:
    browser, began = psutil.Process().children(recursive=True), time.monotonic()
    before = _cpu(browser)
    command = [*COMMAND, "view", str(folder), "--port=0", "--no-browser"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:

        def now() -> Moment:
            others = [one for one in psutil.Process().children(True) if one.pid != server.pid]
            return Moment(time.monotonic() - began, _cpu([server]), _cpu(others) - before)

        try:
            if not (words := server.stdout.readline().split()):
                raise ExpectedError("the viewer did not start")
            moments = {"The address is printed": now()}
            page.goto(words[-1])
            for name, condition in {
                "The first data is shown": f"({_SPAN})() > 0",
                "The whole timeline can be scrubbed": f"({_SPAN})() > {0.99 * length}",
                "All detail has arrived": f"({_LOADED})()",
            }.items():
                page.wait_for_function(f"() => {condition}", polling=100, timeout=_PATIENCE)
                moments[name] = now()
        finally:
            server.terminate()
    return moments


def _cpu(processes: list[psutil.Process]) -> float:
    return sum(sum(one.cpu_times()[:2]) for one in processes if one.is_running())
