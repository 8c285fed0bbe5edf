"""Reads the options that several suites of `tracking-nodes bench` take."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from typing import Any

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import suggest
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather


def chosen(given: Sequence[str] | None, known: Collection[str], what: str = "part") -> list[str]:
    """All of `known` if none is given."""
    for name in given or ():
        if name not in known:
            raise ParameterError(f"there is no {what} {name!r}; {suggest(name, known)}")
    return list(given or known)


def values_for(node: str, options: Namespace) -> dict[str, Any]:
    """The node's parameters, by `--params` and `-p`."""
    return gather(specs_of([node]), options.params, options.assignments)[node]
