"""Fills the caches that a first start would otherwise wait for."""

import compileall
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tracking_nodes import registry
from tracking_nodes.api.replaying import replay
from tracking_nodes.core.compiled import can_cache
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.vision import depth_icp
from tracking_nodes.messages import compressed
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.sources.open_source import open_source

_PACKAGE = Path(registry.__file__).parent
_SIMULATORS = ("sim:room", "sim:gestures")


class _Trial(NamedTuple):
    """A short replay. It reaches the kernels that `warm_up` leaves out, to keep a start short."""

    node: str
    source: str
    seconds: float
    varied: str = ""
    """A parameter, each of whose choices gets a replay."""
    given: Mapping[str, Any] = {}


_TRIALS = (
    _Trial("tracker", "sim:room", 0.1, "algorithm", {"initial_box": [280, 200, 80, 80]}),
    _Trial("motion_detector", "sim:room", 0.1, "method"),
    _Trial("visual_odometry", "sim:room", 0.3, "mode"),
    _Trial("lidar_odometry", "sim:room", 0.5),
    _Trial("fusion", "sim:room", 1.0),
    _Trial("fusion", "sim:follow", 2.0),
    _Trial("sky", "sim:sidereal", 0.1),
    _Trial("sky", "sim:gaze", 0.1),
)


def compile_steps(nodes: Collection[str] = ()) -> list[tuple[str, Callable[[], object]]]:
    """What to run for these nodes, or else for all, each with the name of what it prepares."""
    specs_of(list(nodes))
    if not can_cache():
        raise FileError(
            f"neither {_PACKAGE} nor ~/.cache/numba is writable, so no kernel can be kept; "
            "set NUMBA_CACHE_DIR to a folder that is, for the nodes too"
        )
    steps: list[tuple[str, Callable[[], object]]] = [
        ("Python's byte code", partial(compileall.compile_dir, _PACKAGE, quiet=2)),
        ("the decoders", compressed.warm_up),
    ]
    if not nodes:
        steps.append(("the simulators", _warm_up_simulators))
    chosen = (name for name in registry.CAPABILITIES if name in nodes or not nodes)
    return steps + [(name, partial(_compile_node, name)) for name in chosen]


def _warm_up_simulators() -> None:
    for name in _SIMULATORS:
        with closing(open_source(name)) as simulation:
            simulation.warm_up()


def _compile_node(name: str) -> None:
    registry.capability(name).warm_up()
    if name == "loop_closure":
        # Its global optimisation runs in a worker process, or at the end of a replay.
        depth_icp.warm_up()
    for trial in (one for one in _TRIALS if one.node == name):
        choices = registry.specs(name)[trial.varied].choices if trial.varied else ()
        for varied in [{trial.varied: choice} for choice in choices] or [{}]:
            values = {f"{name}.{key}": value for key, value in {**trial.given, **varied}.items()}
            with tempfile.TemporaryDirectory() as folder:
                replay(trial.source, [name], values, folder, duration=trial.seconds)
