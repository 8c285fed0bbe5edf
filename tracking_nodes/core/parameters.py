"""Parameters as frozen dataclasses: declarations, validation and the docs all come from them."""

import contextlib
import dataclasses
import difflib
import math
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from tracking_nodes.core.errors import ParameterError

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Spec:
    """All that is known about one parameter."""

    default: Any
    help: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False
    """Whether it may change while the node runs."""
    kind: Any = None

    def check(self, name: str, value: Any) -> Any:
        """`value` as this parameter's type, or a ParameterError that says why not."""
        value = _plain(value)
        if get_origin(self.kind) is not tuple:
            return self._check_one(name, value, self.kind)
        item = get_args(self.kind)[0]
        if isinstance(value, str):
            # ROS has no empty or mixed lists, so a list may also come as text.
            parts = value.strip().strip("[]()").replace(",", " ").split()
            value = [part.strip("'\"") for part in parts]
        elif type(value) in (int, float) and item is float:
            value = [value]
        if not isinstance(value, Collection) or isinstance(value, Mapping):
            raise ParameterError(f"{name} must be a list in square brackets, not {value!r}")
        return tuple(self._check_one(name, _plain(one), item) for one in value)

    def _check_one(self, name: str, value: Any, kind: type) -> Any:
        # Launch arguments arrive as text, and people write 2 for 2.0.
        if kind is bool and isinstance(value, str):
            value = _SWITCHES.get(value.lower(), value)
        elif value is False and "off" in self.choices:
            # ROS's parser reads a bare `off` as false.
            value = "off"
        elif kind in (int, float) and type(value) in (int, float, str):
            with contextlib.suppress(ValueError, OverflowError):
                number = float(value)
                value = int(number) if kind is int and number.is_integer() else number
        if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
            cure = "; put it in quotes" if kind is str else ""
            wanted = self.allowed if self.choices else _KINDS[kind]
            raise ParameterError(f"{name} must be {wanted}, not {value!r}{cure}")
        if isinstance(value, float) and not math.isfinite(value):
            raise ParameterError(f"{name} must be finite, not {value}")
        checked: Any = value
        if self.limits and not self.limits[0] <= checked <= self.limits[1]:
            raise ParameterError(f"{name} must be {self.allowed}, not {value}")
        if self.choices and value not in self.choices:
            raise ParameterError(f"{name} must be {self.allowed}, not {value!r}")
        return value

    @property
    def allowed(self) -> str:
        if self.limits:
            return f"from {self.limits[0]:g} to {self.limits[1]:g}"
        return f"one of {', '.join(self.choices)}" if self.choices else ""


def _plain(value: Any) -> Any:
    """From Python, NumPy's numbers and arrays and pathlib's paths are given too."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def parameter(default: Any, help: str, **details: Any) -> Any:
    """A dataclass field with the details of `Spec`."""
    return dataclasses.field(default=default, metadata={"spec": Spec(default, help, **details)})


Self = TypeVar("Self", bound="Parameters")


@dataclass(frozen=True)
class Parameters:
    """Base of the parameter dataclasses. An instance that exists is valid."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.check(name, getattr(self, name)))

    @classmethod
    def specs(cls, prefix: str = "") -> dict[str, Spec]:
        return {prefix + name: spec for name, spec in _typed_specs(cast(Any, cls)).items()}

    @classmethod
    def pick(cls: type[Self], values: Mapping[str, Any]) -> Self:
        """Builds an instance from those of `values` that are its own."""
        names = [field.name for field in dataclasses.fields(cls)]
        return cls(**{name: values[name] for name in names if name in values})


@cache
def _typed_specs(parameters: Any) -> dict[str, Spec]:
    kinds = get_type_hints(parameters)
    return {
        field.name: dataclasses.replace(field.metadata["spec"], kind=kinds[field.name])
        for field in dataclasses.fields(parameters)
    }


def resolve(specs: Mapping[str, Spec], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every parameter's checked value. An unknown name is refused."""
    for name in given:
        if name not in specs:
            raise ParameterError(f"unknown parameter {name}; {suggest(name, specs)}")
    return {name: spec.check(name, given.get(name, spec.default)) for name, spec in specs.items()}


def suggest(name: str, known: Collection[str]) -> str:
    """The end of a message about a name that is not among `known`."""
    close = difflib.get_close_matches(name, list(known), n=1)
    return f"did you mean {close[0]}?" if close else f"the choices are {', '.join(known)}"
