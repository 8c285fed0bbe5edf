from dataclasses import dataclass

import pytest

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import Parameters, parameter, resolve


@dataclass(frozen=True)
class Sample(Parameters):
    gain: float = parameter(1.0, "", limits=(0, 5))
    count: int = parameter(3, "")
    mode: str = parameter("a", "", choices=("a", "b"))
    enabled: bool = parameter(False, "")
    box: tuple[float, ...] = parameter((), "")
    names: tuple[str, ...] = parameter((), "")


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("gain", 2, 2.0),
        ("gain", "1e-3", 0.001),
        ("count", 4.0, 4),
        ("count", "4", 4),
        ("enabled", "True", True),
        ("box", [1, 2.5], (1.0, 2.5)),
        ("box", "[1, 2.5]", (1.0, 2.5)),
        ("box", "1,2", (1.0, 2.0)),
        ("box", "", ()),
        ("names", "['a', b]", ("a", "b")),
    ],
)
def test_values_as_people_write_them(name, given, expected):
    assert repr(resolve(Sample.specs(), {name: given})[name]) == repr(expected)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("gain", 6, "gain must be from 0 to 5"),
        ("gain", float("nan"), "gain must be finite"),
        ("gain", "0,5", "gain must be a number"),
        ("gain", True, "gain must be a number"),
        ("gain", None, "gain must be a number"),
        ("count", 2.5, "count must be a whole number"),
        ("count", True, "count must be a whole number"),
        ("mode", "c", "mode must be one of a, b"),
        ("enabled", 1, "enabled must be true or false"),
        ("box", True, "box must be a list"),
        ("gian", 1, "unknown parameter gian; did you mean gain"),
    ],
)
def test_bad_values_are_refused_by_name(name, given, message):
    with pytest.raises(ParameterError, match=message):
        resolve(Sample.specs(), {name: given})


def test_the_constructor_checks_too():
    with pytest.raises(ParameterError, match="gain"):
        Sample(gain=-1)
