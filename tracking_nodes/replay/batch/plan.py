"""Turns sources and swept parameters into jobs, each with a results folder of its own."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.replay.batch.fingerprint import digest
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather

_COMMA_OUTSIDE_LIST = re.compile(r",(?![^\[]*\])")
_LONGEST_NAME = 200
"""Bytes. File systems allow 255."""


@dataclass(frozen=True)
class Job:
    source: str
    swept: dict[str, Any]
    """This job's value of each swept parameter, by `node.name`."""
    name: str
    """Its results folder, below the batch's."""


def plan(sources: Sequence[str], sweep: Mapping[str, Sequence[Any]]) -> list[Job]:
    """Every source with every combination of the swept values."""
    if not sources:
        raise ParameterError("no source was given")
    settings = [dict(zip(sweep, one, strict=True)) for one in itertools.product(*sweep.values())]
    setting_names = _distinct([_setting_name(setting) for setting in settings])
    return [
        Job(source, setting, str(Path(source_name, setting_name)))
        for source, source_name in _source_names(sources).items()
        for setting, setting_name in zip(settings, setting_names, strict=True)
    ]


def checked_values(assignments: Mapping[str, Any] | Sequence[str]) -> dict[str, Any]:
    """By `node.name`, from such a mapping or from texts such as `node.name:=value`."""
    targets = [one.partition(":=")[0].strip() for one in assignments]
    names = {target: target.partition(".")[::2] for target in targets}
    values = gather(specs_of([node for node, name in names.values() if name]), None, assignments)
    return {target: values[node][name] for target, (node, name) in names.items()}


def checked_sweep(sweep: Mapping[str, Sequence[Any]] | Sequence[str]) -> dict[str, list[Any]]:
    """Each parameter's distinct values, from a mapping or from texts such as `node.name:=A,B`."""
    choices: list[Mapping[str, Any] | Sequence[str]] = []
    if isinstance(sweep, Mapping):
        for target, values in sweep.items():
            if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
                raise ParameterError(f"the sweep of {target} needs a list of values")
            choices += [{target: value} for value in values]
    else:
        for text in sweep:
            target, _, listed = text.partition(":=")
            if "." not in target or not listed.strip():
                raise ParameterError(f"--sweep {text}: write it as NODE.PARAMETER:=A,B")
            choices += [[f"{target}:={one.strip()}"] for one in _COMMA_OUTSIDE_LIST.split(listed)]
    checked: dict[str, list[Any]] = {}
    for choice in choices:
        ((target, value),) = checked_values(choice).items()
        if value not in checked.setdefault(target, []):
            checked[target].append(value)
    return checked


def _source_names(sources: Sequence[str]) -> dict[str, str]:
    """As much of each path's end as tells it from the others. A source given twice runs once."""
    paths = {Path(os.path.abspath(os.path.expanduser(one))): one for one in sources}
    parts = [(*path.parts[1:-1], path.stem) for path in paths]

    def shortest_end(own: tuple[str, ...]) -> tuple[str, ...]:
        ends = (own[-length:] for length in range(1, len(own)))
        others = set(parts) - {own}
        return next((end for end in ends if all(o[-len(end) :] != end for o in others)), own)

    names = _distinct([_file_name("_".join(shortest_end(own))) or "source" for own in parts])
    return dict(zip(paths.values(), names, strict=True))


def _setting_name(setting: Mapping[str, Any]) -> str:
    return _file_name(",".join(f"{target}={value}" for target, value in setting.items()))


def _file_name(text: str) -> str:
    name = re.sub(r"[^\w.,=-]+", "_", text.replace(", ", ",")).strip("._")
    if len(name.encode()) > _LONGEST_NAME:
        return f"{name[: _LONGEST_NAME // 5]}-{digest(name)[:8]}"
    return name


def _distinct(names: Sequence[str]) -> list[str]:
    """Numbers the repeats, with a sign that `_file_name` never leaves."""
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name}+{seen[name]}")
    return numbered
