"""The one place where YAML is read."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from tracking_nodes.core.errors import FileError


class _Constructor(SafeConstructor):
    pass


# `ros2 launch` writes the lists in its temporary parameter files with this tag.
_Constructor.add_constructor("tag:yaml.org,2002:python/tuple", SafeConstructor.construct_yaml_seq)


def read_yaml(path: Path) -> Any:
    try:
        return parse_yaml(path.expanduser().read_bytes(), str(path))
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def parse_yaml(content: bytes | str, origin: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        return yaml.load(content)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise FileError(f"{origin}{line}: not valid YAML: {error.problem}") from None
    except (YAMLError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise FileError(f"{origin}: not valid YAML in UTF-8: {reason}") from None


def write_yaml(path: Path, content: Any) -> None:
    """Writes mappings in their own order."""
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.dump(content, path)
