"""`tracking-nodes bench view`."""

import os
from argparse import Namespace

from tracking_nodes.benchmarks.view.benchmark import browser_page, lengthen, opening
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import print_table

_COLUMNS = ("", "Wall time (s)", "CPU, command (s)", "CPU, page (s)", "CPU, drawing (s)")


def run(options: Namespace) -> int:
    with draft_folder() as folder, browser_page(options.browser) as page:
        length = lengthen(options.results, folder, options.minutes * 60 * SECOND)
        size = sum(file.stat().st_size for file in folder.rglob("*.mcap"))
        moments = opening(folder, length, page)
    rows = [[name, *(f"{value:.1f}" for value in moment)] for name, moment in moments.items()]
    load = f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
    print_table(f"{length / SECOND / 60:.1f} minutes, {size / 1e6:.0f} MB; {load}", rows, _COLUMNS)
    return 0
