"""Reads the part of ROS 2's launch XML that this package uses, and refuses the rest."""

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from ruamel.yaml import YAML

_ATTRIBUTES = {
    "arg": {"name", "default", "description", "value"},
    "let": {"name", "value", "if", "unless"},
    "group": {"if", "unless"},
    "include": {"file", "if"},
    "node": {"pkg", "exec", "name", "namespace", "output", "args"},
    "param": {"name", "value", "type", "from"},
    "remap": {"from", "to"},
    "launch": set(),
}


@dataclass
class LaunchedNode:
    package: str
    executable: str
    namespace: str
    name: str
    """Empty if the launch file leaves it to the executable."""
    arguments: list
    parameters: list
    """In order: paths of files, and dictionaries."""
    remaps: dict

    @property
    def full_name(self):
        return "/" + "/".join(filter(None, (self.namespace, self.name))) if self.name else "/**"

    def command(self, prefix, scratch):
        """As launch_ros starts it: values go through files keyed by the node's full name."""
        command = [str(prefix / "lib" / self.package / self.executable), *self.arguments]
        command += ["--ros-args", "-r", f"__ns:=/{self.namespace}"]
        command += ["-r", f"__node:={self.name}"] if self.name else []
        for index, entry in enumerate(self.parameters):
            path = entry
            if isinstance(entry, dict):
                path = scratch / f"{self.namespace}-{self.name}-{index}.yaml"
                YAML().dump({self.full_name: {"ros__parameters": entry}}, path)
            command += ["--params-file", str(path)]
        for old, new in self.remaps.items():
            command += ["-r", f"{old}:={new}"]
        return command


def declared_arguments(path):
    return [arg.get("name") for arg in ElementTree.parse(path).findall("arg")]


def read_launch(path, share, **arguments):
    return list(_children(ElementTree.parse(path).getroot(), dict(arguments), share))


def _children(parent, scope, share):
    def expand(text):
        text = text.replace("$(find-pkg-share tracking_nodes)", str(share))
        text = re.sub(r"\$\(var (\w+)\)", lambda match: scope[match[1]], text)
        text = re.sub(r'\$\(eval "(.*)"\)', lambda match: str(eval(match[1], {})), text)
        assert "$(" not in text, f"unknown substitution in {text}"
        return text

    def holds(condition):
        return {"true": True, "false": False}[expand(condition).lower()]

    for element in parent:
        for one in element.iter():
            assert set(one.attrib) <= _ATTRIBUTES[one.tag], (one.tag, one.attrib)
        if not holds(element.get("if", "true")) or holds(element.get("unless", "false")):
            continue
        name = element.get("name")
        if element.tag == "arg":
            if name not in scope:
                assert "default" in element.attrib, f"the argument {name} is required"
                scope[name] = expand(element.get("default"))
        elif element.tag == "let":
            scope[name] = expand(element.get("value"))
        elif element.tag == "group":
            yield from _children(element, dict(scope), share)
        elif element.tag == "include":
            included = ElementTree.parse(expand(element.get("file"))).getroot()
            given = {arg.get("name"): expand(arg.get("value")) for arg in element}
            declared = {arg.get("name"): arg for arg in included.findall("arg")}
            required = {key for key, arg in declared.items() if "default" not in arg.attrib}
            assert required <= given.keys() <= declared.keys()
            scope.update(given)
            yield from _children(included, scope, share)
        else:
            yield _node(element, expand)


def _node(element, expand):
    parameters = []
    for param in element.findall("param"):
        if "from" in param.attrib:
            parameters.append(Path(expand(param.get("from"))))
        else:
            text = expand(param.get("value"))
            value = text if param.get("type") == "str" else YAML(typ="safe").load(text)
            parameters.append({param.get("name"): value})
    return LaunchedNode(
        element.get("pkg"),
        element.get("exec"),
        expand(element.get("namespace")).strip("/"),
        element.get("name", ""),
        expand(element.get("args", "")).split(),
        parameters,
        {remap.get("from"): expand(remap.get("to")) for remap in element.findall("remap")},
    )
