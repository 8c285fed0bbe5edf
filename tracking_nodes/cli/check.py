"""`tracking-nodes check`."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tracking_nodes.api.checking import Checked, check, check_values, conduct
from tracking_nodes.cli.main import INTERRUPTED
from tracking_nodes.core.errors import ExpectedError, ParameterError
from tracking_nodes.core.rig_check.movement import RobotMovement
from tracking_nodes.core.rig_check.table import COLUMNS, Row, cells, pastes_of
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.text import printable
from tracking_nodes.core.verdicts import State
from tracking_nodes.replay.check.runner import RigCheck, odom_frames
from tracking_nodes.replay.check.sensors import sensor_inputs
from tracking_nodes.replay.check.survey import ENOUGH
from tracking_nodes.replay.results_folder import BAG, REPORT, staged
from tracking_nodes.replay.wiring import parse_remaps
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import interruptible, say

_STYLES = {State.GOOD.value: "green", State.WRONG.value: "bold red", State.UNOBSERVED.value: "dim"}


def run(options: Namespace) -> int:
    done = _live(options) if options.live else _recorded(options)
    say(f"{options.source or 'The robot'}: {done.extent}")
    _print_rows(done.rows)
    for caption, text in pastes_of(done.rows):
        for line in ("", caption, *text.split("\n")):
            say(line)
    say("")
    for note in done.notes:
        say(f"Note: {note}")
    if done.folder:
        say(f"Report: {done.folder / REPORT}")
    counts = Counter(row.state for row in done.rows)
    say(", ".join(f"{counts[state]} {state}" for state in _STYLES))
    return 1 if done.wrong else INTERRUPTED if done.interrupted else 0


def _recorded(options: Namespace) -> Checked:
    with interruptible("Checking") as carry_on:
        return check(
            options.source,
            options.assignments,
            options.out,
            overwrite=options.overwrite,
            parameter_file=options.params,
            mounts=options.mounts,
            remaps=options.remaps,
            start=options.start,
            duration=options.duration,
            skip_frames=options.skip_frames,
            progress=carry_on,
        )


def _live(options: Namespace) -> Checked:
    """Whatever can be refused is refused before the user drives."""
    values = check_values(options.assignments, options.params, options.mounts, options.duration)
    chosen = parse_remaps(options.remaps, sensor_inputs()).values()
    if options.start:
        raise ParameterError("--start leaves out a recording's start, so it cannot go with --live")
    try:
        from tracking_nodes.api.live_check import record_robot
    except ImportError as error:
        raise ExpectedError(
            f"--live listens to the robot, but {error.name} cannot be imported; source ROS 2 first"
        ) from None
    seconds, robot = options.duration or ENOUGH, RobotMovement(odom_frames(values))
    with ExitStack() as stack:
        stage = options.out and stack.enter_context(staged(options.out, (), options.overwrite))
        folder = stage.path if stage else stack.enter_context(draft_folder(_spool()))
        with interruptible("Listening") as carry_on:
            advance = _prompting(robot, seconds, carry_on)
            source = record_robot(folder / BAG, seconds, chosen, robot, advance)
        with source, interruptible("Checking") as carry_on:
            whole = (source.end - source.start) / SECOND + 1
            rig = RigCheck(source, values, options.remaps, 0, whole, options.skip_frames)
            done = conduct(rig, stage, carry_on)
    return replace(done, folder=stage.destination.resolve()) if stage else done


def _spool() -> Path | None:
    """/tmp is often in memory, which a minute of images would fill."""
    usable = not os.environ.get("TMPDIR") and os.access(folder := Path("/var/tmp"), os.W_OK)
    return folder if usable else None


def _prompting(
    robot: RobotMovement, seconds: float, carry_on: Callable[[float], bool]
) -> Callable[[float], bool]:
    """Says which motion is still wanted, whenever that changes."""
    said: list[str] = []

    def advance(share: float) -> bool:
        going = carry_on(share)
        text = f"Listening for {seconds:g} s: drive and turn. Ctrl-C ends it early."
        if said and (wanted := robot.wanted()) is not None:
            enough = "That is enough motion. More makes the figures more exact."
            text = f"Still wanted: {'; '.join(wanted)}." if wanted else enough
        if text not in said:
            said.append(text)
            say(text)
        return going

    return advance


def _print_rows(rows: list[Row]) -> None:
    """In a terminal the findings wrap in their column. Elsewhere each row is one line."""
    lines = [list(map(printable, texts)) for texts in (COLUMNS, *cells(rows))]
    if not (console := Console()).is_terminal:
        widths = [max(len(texts[index]) for texts in lines) for index in range(3)]
        for texts in lines:
            say("  ".join(map(str.ljust, texts, [*widths, 0])))
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for name in COLUMNS:
        table.add_column(name, overflow="fold", no_wrap=name in COLUMNS[1:3])
    for row, texts in zip(rows, lines[1:], strict=True):
        style = _STYLES[row.state]
        styles = "bold", "", style, "" if row.state == State.GOOD.value else style
        table.add_row(*map(Text, texts, styles))
    console.print(table)
