"""Declares a node's parameters from their specs, and checks what users give."""

import sys
from collections.abc import Callable, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from tracking_nodes import registry
from tracking_nodes.core.errors import ExpectedError, ParameterError
from tracking_nodes.core.parameters import Spec, resolve
from tracking_nodes.storage.parameter_file import (
    ParameterSection,
    is_ros_parameter,
    read_parameter_file,
)


def declare(
    node: Node, executable: str, specs: Mapping[str, Spec], apply: Callable[[dict[str, Any]], None]
) -> dict[str, Any]:
    """The checked values. Later changes go to `apply`, which may refuse with an ExpectedError.

    The node must have declared its overrides automatically: rclpy shows them in no other way.
    One named `executable.parameter` is for that node alone, among several in a process.
    """
    given, addressed = {}, {}
    sections = _sections_for(node)
    own = {*specs, *(name for section in sections if not section.shared for name in section.values)}
    in_files = {k: v for section in sections for k, v in section.values.items() if v != ""}
    for name, override in node.get_parameters_by_prefix("").items():
        if is_ros_parameter(name):
            continue
        node.undeclare_parameter(name)
        addressee, _, parameter = name.partition(".")
        if parameter and addressee in registry.NODES and name not in specs:
            if addressee == executable and override.value != "":
                addressed[parameter] = override.value
        elif name in in_files and name not in own:
            node.get_logger().warning(f"ignoring {name}, which a file gives to every node")
        elif override.value != "":
            given[name] = override.value
        elif name in in_files:
            # A launch argument that was left out comes as empty text, and must not hide the file.
            given[name] = in_files[name]
    values = resolve(specs, given | addressed)
    for name, spec in specs.items():
        descriptor = ParameterDescriptor(
            description=f"{spec.help} [{spec.unit}]" if spec.unit else spec.help,
            additional_constraints=spec.allowed,
            read_only=not spec.live,
            # So that 2 is accepted for 2.0; the spec checks the type.
            dynamic_typing=True,
        )
        value = values[name]
        value = (list(value) or "") if isinstance(value, tuple) else value
        node.declare_parameter(name, value, descriptor, ignore_override=True)

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        ours = (parameter for parameter in parameters if parameter.name in specs)
        try:
            if changes := {p.name: specs[p.name].check(p.name, p.value) for p in ours}:
                apply(changes)
        except ExpectedError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
    return values


@cache
def parameter_files() -> list[tuple[str, ParameterSection]]:
    """The sections of the files on the command line, with each file's name."""
    paths = [value for flag, value in pairwise(sys.argv) if flag == "--params-file"]
    return [(path, section) for path in paths for section in read_parameter_file(Path(path))]


def _sections_for(node: Node) -> list[ParameterSection]:
    """Refuses a section that names the node, but that ROS would ignore under its namespace."""
    full_name, name = node.get_fully_qualified_name(), node.get_name()
    files = parameter_files()
    applying = [(path, section) for path, section in files if section.applies_to(full_name)]
    for path, section in files:
        served = any(other == path and not s.shared for other, s in applying)
        if section.pattern == f"/{name}" and not served:
            raise ParameterError(
                f"{path}: the section {name} does not apply to {full_name}; call it /**/{name}"
            )
    return [section for _, section in applying]
