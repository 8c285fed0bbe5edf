"""Gathers each node's parameters from a parameter file and the command line."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import Spec, resolve, suggest
from tracking_nodes.storage.parameter_file import is_ros_parameter, read_parameter_file
from tracking_nodes.storage.yaml_file import parse_yaml


def gather(
    specs: Mapping[str, Mapping[str, Spec]],
    file: Path | None,
    assignments: Sequence[str] | Mapping[str, Any],
) -> dict[str, dict[str, Any]]:
    """Checked values by node. Assignments beat the file.

    They are texts such as `node.name:=value`, or values by `node.name`.
    """
    given: dict[str, dict[str, Any]] = {node: {} for node in specs}
    if file:
        _from_file(file, specs, given)
    named = assignments if isinstance(assignments, Mapping) else _parsed(assignments, specs)
    for target, value in named.items():
        node, _, name = target.partition(".")
        if node not in specs:
            raise ParameterError(f"{target}: {node} is not among the nodes; {suggest(node, specs)}")
        given[node][name] = value
    values = {}
    for node in specs:
        try:
            values[node] = resolve(specs[node], given[node])
        except ParameterError as error:
            raise ParameterError(f"{node}: {error}") from None
    return values


def named_nodes(assignments: Iterable[str]) -> set[str]:
    """The nodes of which `gather`'s assignments set a parameter."""
    return {one.strip().partition(".")[0] for one in assignments}


def _parsed(assignments: Sequence[str], specs: Mapping[str, Mapping[str, Spec]]) -> dict[str, Any]:
    named = {}
    for assignment in assignments:
        target, separator, text = assignment.partition(":=")
        node, _, name = target.strip().partition(".")
        if not separator or not name:
            raise ParameterError(f"-p {assignment}: write it as NODE.PARAMETER:=VALUE")
        if node not in specs:
            raise ParameterError(
                f"-p {assignment}: {node} is not in --nodes; {suggest(node, specs)}"
            )
        is_text = name in specs[node] and specs[node][name].kind is str
        named[target.strip()] = text.strip("'\"") if is_text else parse_yaml(text, f"-p {target}")
    return named


def _from_file(
    file: Path, specs: Mapping[str, Mapping[str, Spec]], given: dict[str, dict[str, Any]]
) -> None:
    """A replay has no namespace, so a node's section counts under any one namespace."""
    sections = read_parameter_file(file)
    if not any(section.shared or section.node in specs for section in sections):
        found = ", ".join(section.pattern for section in sections)
        raise ParameterError(f"{file} has no section for {' or '.join(specs)}, only {found}")
    for node in specs:
        own = [section for section in sections if section.node == node]
        chosen = [section for section in own if section.applies_to(f"/{node}")]
        if not chosen and len(own) > 1:
            patterns = " and ".join(section.pattern for section in own)
            raise ParameterError(f"{file} has sections {patterns}; keep the one to replay")
        full_name = own[0].pattern if own and not chosen else f"/{node}"
        for section in sections:
            if section.applies_to(full_name):
                given[node].update(
                    (name, value)
                    for name, value in section.values.items()
                    if name in specs[node] or not (section.shared or is_ros_parameter(name))
                )
