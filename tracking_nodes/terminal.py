"""Progress bars, tables and Ctrl-C for the commands."""

import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress
from rich.table import Table

from tracking_nodes.core.text import printable

Item = TypeVar("Item")


def say(text: str) -> None:
    """Prints names as they are: never as markup, and never broken over lines."""
    _console().print(printable(text), soft_wrap=True)


def print_table(
    title: str, rows: Iterable[Sequence[object]], columns: Sequence[str] = (), left: int = 1
) -> None:
    """The first `left` columns are aligned left, the others right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_header=bool(columns), show_edge=False)
    for index, name in enumerate(columns or [""] * len(cells[0])):
        table.add_column(
            "\n".join(map(printable, name.split("\n"))), justify="left" if index < left else "right"
        )
    for row in cells:
        table.add_row(*row)
    # Wide enough that no topic is cut; a narrow terminal wraps the line itself.
    console = _console(width=1000)
    console.print(printable(title), style="bold")
    console.print(table)
    console.print()


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error. Gives a function that takes the share that is done."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(printable(title)), total=1)
        yield lambda share: bar.update(task, completed=share)


def counted(title: str, items: Sequence[Item]) -> Iterator[Item]:
    """The items, with a progress bar."""
    with progress(title) as advance:
        for index, item in enumerate(items):
            advance(index / len(items))
            yield item


@contextmanager
def deferred_interrupt() -> Iterator[list[int]]:
    """Collects SIGINT and SIGTERM in a list, so that results can be finished first."""
    received: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def interruptible(title: str) -> Iterator[Callable[[float], bool]]:
    """A progress bar. Its function takes the share that is done, and says False after Ctrl-C.

    Until the first call there are no results to finish, so Ctrl-C acts at once.
    """
    with ExitStack() as stack, progress(title) as advance:
        stops = cache(lambda: stack.enter_context(deferred_interrupt()))

        def carry_on(share: float) -> bool:
            advance(share)
            return not stops()

        yield carry_on


def _console(width: int | None = None) -> Console:
    return Console(markup=False, emoji=False, highlight=False, width=width)
