"""Which nodes a source can feed, and on which of its topics."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.inputs import Role
from tracking_nodes.core.stream.readings import Cloud, Imu, Scan, Transforms
from tracking_nodes.replay.chain import ReplayNode, chain
from tracking_nodes.replay.check.sensors import Rig, sensor_inputs, trigger_of
from tracking_nodes.replay.wiring import parse_remaps
from tracking_nodes.sources.source import Source

TREE = "tf_tree"
_USUAL = (
    *("laser_slam", "visual_odometry", "lidar_odometry", "loop_closure"),
    *("attitude", "fusion", "dense_map", "multi_tracker"),
)
"""They run whenever they can. Each may feed those after it. The others serve a special task."""
_GIVES_WAY = {"loop_closure": "laser_slam"}
"""A node, and the one that would own the same TF edge."""
_ODOMETRIES: dict[str, tuple[str, object]] = {
    "lidar_odometry": ("publish_tf", "never"),
    "laser_slam": ("publish_odom", False),
    "visual_odometry": ("publish_tf", "never"),
}
"""In the order in which they get the edge from `odom`, each with the parameter that gives it up."""
_FOR_PICTURES = {"FITS": "sky", "": "motion_detector"}
"""By format: the node for a source that feeds none of the usual ones."""


@dataclass
class Plan:
    nodes: dict[str, dict[str, str]] = field(default_factory=dict)
    """Those that run, each with its topics by input topic."""
    on_request: list[str] = field(default_factory=list)
    """Those that could run too, if they were named."""
    missing: dict[str, str] = field(default_factory=dict)
    """Why each of the others cannot."""
    remaps: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """On the inputs for which several sensors were there."""

    @property
    def usable(self) -> bool:
        return bool(self.nodes.keys() - {TREE})

    @property
    def rules(self) -> list[str]:
        return [f"{name}:={topic}" for name, topic in self.remaps.items()]

    def values(self, of_all: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
        """The parameters of the nodes that run, with one owner for each TF edge."""
        kept = {node: dict(of_all[node]) for node in self.nodes}
        for (node, name), value in self.switched_off().items():
            kept[node][name] = value
        return kept

    def switched_off(self) -> dict[tuple[str, str], object]:
        """By node and parameter: what leaves `odom` to the best odometry that runs."""
        others = [node for node in _ODOMETRIES if node in self.nodes][1:]
        return {(node, _ODOMETRIES[node][0]): _ODOMETRIES[node][1] for node in others}

    def account(self) -> list[str]:
        """What was chosen and why, as notes."""
        chosen = "; ".join(f"{node} on {topics}" for node, topics in self.reasons().items())
        others = f". With --nodes, {', '.join(self.on_request)} can run too" * bool(self.on_request)
        return [f"without --nodes, it ran what the source can feed: {chosen}{others}", *self.notes]

    def reasons(self) -> dict[str, str]:
        """What feeds each node that runs."""
        return {node: ", ".join(topics.values()) for node, topics in self.nodes.items()}

    def require_nodes(self, source: Source) -> None:
        if not self.usable:
            kinds = sorted({one.type for one in source.topics.values() if one.count})
            raise DataError(
                f"no node can run on {source.name}, which has no scans, clouds, images or IMU "
                f"samples that they can use, only {', '.join(kinds)}"
            )


def plan(
    source: Source,
    values: Mapping[str, Mapping[str, Any]],
    remaps: Sequence[str] = (),
    wanted: Collection[str] = (),
) -> Plan:
    """`values` are every node's parameters. `wanted` nodes run besides the usual ones, or raise."""
    source.require_messages()
    given = parse_any_remaps(remaps)
    sensors = sensors_by_input(source, given)
    planner = _Planner(source, values, {name: its[0] for name, its in sensors.items()} | given)
    planner.add_all([name for name in registry.CAPABILITIES if name in wanted])
    found = planner.conclude(given)
    found.notes = [
        f"{name} is {best}, not {' or '.join(others)}; choose with -r {name}:=TOPIC"
        for name, (best, *others) in sensors.items()
        if others and name in found.remaps and name not in given
    ]
    if TREE in wanted or any(
        one.kind is Transforms and one.count for one in source.topics.values()
    ):
        found.nodes[TREE] = {"tf": "TF"}
    return found


class _Planner:
    def __init__(
        self, source: Source, values: Mapping[str, Mapping[str, Any]], remaps: dict[str, str]
    ) -> None:
        self._source, self._values, self._remaps = source, values, remaps
        self._names: list[str] = []
        self._plan = Plan()

    def add_all(self, wanted: list[str]) -> None:
        for name in (*(one for one in wanted if one not in _USUAL), *_USUAL):
            if _GIVES_WAY.get(name) not in self._names and self._fits(name):
                self._names.append(name)
        self._names += [name for name in wanted if name not in self._names]
        fallback = _FOR_PICTURES.get(self._source.format, _FOR_PICTURES[""])
        if not self._names and self._fits(fallback):
            self._names.append(fallback)

    def conclude(self, given: Mapping[str, str]) -> Plan:
        found, others = self._plan, [n for n in registry.CAPABILITIES if n not in self._names]
        found.on_request = [name for name in others if self._fits(name)]
        for node in self._chained(self._names):
            found.nodes[node.name] = {one.topic: topic for one, topic in node.topics.items()}
        found.missing = {
            name: found.missing[name] for name in others if name not in found.on_request
        }
        found.remaps = self._read_by(self._names) | dict(given)
        return found

    def _fits(self, name: str) -> bool:
        """Whether it can be wired beside those that are chosen."""
        try:
            self._require_sensors(name, self._chained([*self._names, name]))
        except ParameterError as error:
            cause = str(error).replace(f"{self._source.name} has ", "")
            self._plan.missing[name] = cause.partition("; `tracking-nodes info`")[0]
            return False
        return True

    def _require_sensors(self, name: str, nodes: Sequence[ReplayNode]) -> None:
        """Wiring takes any cloud, and cannot tell whether TF will place it."""
        topics = next(node.topics for node in nodes if node.name == name)
        clouds = [one for one in topics if one.kind is Cloud and one.role is Role.TRIGGER]
        if clouds and clouds[0].topic not in self._remaps:
            raise ParameterError(f"{topics[clouds[0]]} is no LiDAR's own cloud")
        if name == "dense_map" and not _ODOMETRIES.keys() & set(self._names):
            raise ParameterError("no odometry node can run, so it needs odometry on TF")

    def _chained(self, names: Sequence[str]) -> list[ReplayNode]:
        rules = [f"{name}:={topic}" for name, topic in self._read_by(names).items()]
        nodes = chain({name: self._values[name] for name in names}, self._source, rules)
        for node in nodes:
            node.pipeline.close()
        return nodes

    def _read_by(self, names: Sequence[str]) -> dict[str, str]:
        read = {one.topic for name in names for one in registry.capability(name).INPUTS}
        return {name: topic for name, topic in self._remaps.items() if name in read}


def parse_any_remaps(rules: Sequence[str]) -> dict[str, str]:
    inputs = [one for name in registry.CAPABILITIES for one in registry.capability(name).INPUTS]
    return parse_remaps(rules, inputs)


def sensors_by_input(source: Source, given: Mapping[str, str]) -> dict[str, list[str]]:
    """Topics, the likeliest first: the one with the input's name, and then the busiest."""
    own = {one.topic for one in sensor_inputs()}
    rig = Rig(source, {name: topic for name, topic in given.items() if name in own})
    rig.pair(TransformTree())

    def ranked(name: str, topics: list[str]) -> list[str]:
        counts = {one: source.topics[one].count for one in topics if source.topics[one].count}
        return sorted(counts, key=lambda one: (one != f"/{name}", -counts[one]))

    names = {kind: trigger_of(kind).topic for kind in (Scan, Cloud, Imu)}
    found = {name: ranked(name, rig.of_kind(kind)) for kind, name in names.items()}
    cameras = {one.image: one for one in rig.cameras}
    found["image"] = sorted(
        ranked("image", list(cameras)),
        key=lambda one: (
            not cameras[one].camera_info,
            not (cameras[one].depth or cameras[one].right),
        ),
    )
    found["camera_info"] = [cameras[one].camera_info for one in found["image"][:1]]
    return {name: topics for name, topics in found.items() if any(topics)}
