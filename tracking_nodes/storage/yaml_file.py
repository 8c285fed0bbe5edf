"""The one place where YAML is read."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from tracking_nodes.core.errors import FileError

_NO_BREAK = re.compile(rb"^ *(?:-|[^\s#]+:)? *\xc2\xa0", re.MULTILINE)
"""Where YAML needs a space, it would take this one for part of a name or a value."""


class _Constructor(SafeConstructor):
    pass


# `ros2 launch` writes the lists in its temporary parameter files with this tag.
_Constructor.add_constructor("tag:yaml.org,2002:python/tuple", SafeConstructor.construct_yaml_seq)
_Constructor.add_constructor("tag:yaml.org,2002:opencv-matrix", SafeConstructor.construct_yaml_map)


def read_yaml(path: Path) -> Any:
    try:
        content = path.expanduser().read_bytes()
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None
    if found := _NO_BREAK.search(content):
        line = content.count(b"\n", 0, found.end()) + 1
        raise FileError(
            f"{path}, line {line}: a no-break space, as in text from a web page; retype the spaces"
        )
    # OpenCV begins its files with a directive that is not YAML.
    return parse_yaml(content.replace(b"%YAML:1.0", b"", 1), str(path))


def parse_yaml(content: bytes | str, origin: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        return yaml.load(content)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise FileError(f"{origin}{line}: not valid YAML: {error.problem}") from None
    except (YAMLError, TypeError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise FileError(f"{origin}: not valid YAML in UTF-8: {reason}") from None


def write_yaml(path: Path, content: Any) -> None:
    """Writes mappings in their own order."""
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.dump(content, path)
