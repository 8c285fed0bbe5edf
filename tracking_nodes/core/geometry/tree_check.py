"""Diagnoses a whole transform tree: broken chains, stale edges, and edges with two owners."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.parameters import Parameters, parameter

_MEMORY = 5.0
"""Seconds for which a conflict is still reported after it was last seen."""


@dataclass(frozen=True)
class TreeParameters(Parameters):
    mounts_file: str = parameter(
        "", "YAML file of fixed mounts to publish. Empty publishes none.", live=True
    )
    stale_after: float = parameter(
        2.0,
        "A moving edge is stale when its stamp has not advanced for this long.",
        unit="s",
        limits=(0.1, 3600),
        live=True,
    )


@dataclass
class _Seen:
    """One (parent, child, static) combination."""

    advanced: float
    samples: deque[Edge] = field(default_factory=lambda: deque(maxlen=3))
    clashes: deque[float] = field(default_factory=lambda: deque(maxlen=3))


class TreeCheck:
    """Watches edges go by. `now` is seconds on any clock that never goes back."""

    def __init__(self, parameters: TreeParameters) -> None:
        self.parameters = parameters
        self._mounts: dict[str, Edge] = {}
        self._seen: dict[tuple[str, str, bool], _Seen] = {}
        self._contested: set[str] = set()
        self._first_moving: dict[str, _Seen] = {}
        """By parent: the first moving edge below it."""

    def set_mounts(self, mounts: list[Edge]) -> None:
        """Names the static edges that are ours, in place of the earlier ones."""
        for old in self._mounts.values():
            self._seen.pop((old.parent, old.child, True), None)
        self._mounts = {mount.child: mount for mount in mounts}
        self._contested.clear()
        for mount in mounts:
            self.add(mount, 0.0)

    def forget_moving(self) -> None:
        """Static edges stay, because their publishers will not send them again."""
        self._seen = {key: seen for key, seen in self._seen.items() if key[2]}
        self._first_moving.clear()

    def add(self, edge: Edge, now: float) -> None:
        seen = self._seen.setdefault((edge.parent, edge.child, edge.static), _Seen(now))
        if edge.static:
            mount = self._mounts.get(edge.child)
            if (
                mount
                and mount.parent == edge.parent
                and _gap(mount.parent_from_child, edge.parent_from_child) > 1e-4
            ):
                self._contested.add(edge.child)
            return
        if seen.samples and seen.samples[-1].stamp != edge.stamp:
            seen.advanced = now
        seen.samples.append(edge)
        self._first_moving.setdefault(edge.parent, seen)
        if len(seen.samples) == 3 and _flickers(seen.samples, self._moving_in(edge.child)):
            seen.clashes.append(now)

    @property
    def parents(self) -> dict[str, str]:
        """Every frame that has had a parent, and which."""
        parents: dict[str, set[str]] = {}
        for parent, child, _ in self._seen:
            parents.setdefault(child, set()).add(parent)
        return {child: " and ".join(sorted(parents[child])) for child in sorted(parents)}

    def diagnostics(self, now: float) -> list[Diagnostic]:
        owners: dict[str, list[tuple[str, bool]]] = {}
        for parent, child, static in sorted(self._seen):
            owners.setdefault(child, []).append((parent, static))
        found = []
        parents = {}
        for child, claims in owners.items():
            current = [claim for claim in claims if self._age(child, claim, now) < _MEMORY]
            claim = min(claims, key=lambda claim: self._age(child, claim, now))
            parents[child] = claim[0]
            if text := self._conflict(child, current or [claim], now):
                live = f"{text}; switch one publisher off"
                recorded = f"{text}; --skip-frames {child} leaves the recorded ones out"
                found.append(Diagnostic(Level.ERROR, f"owners of {child}", live, recorded))
            elif (age := self._age(child, claim, now)) > self.parameters.stale_after:
                text = (
                    f"{claim[0]} -> {child} is stale: its stamp last advanced {age:.1f} s ago; "
                    "check its publisher, or raise stale_after"
                )
                found.append(Diagnostic(Level.WARN, f"age of {child}", text))
        return found + _shape(parents)

    def _moving_in(self, frame: str) -> Pose:
        """The pose of what moves in `frame`, such as the robot in `odom`, or else its origin."""
        below = self._first_moving.get(frame)
        return below.samples[-1].parent_from_child if below else Pose()

    def _age(self, child: str, claim: tuple[str, bool], now: float) -> float:
        parent, static = claim
        return 0.0 if static else now - self._seen[parent, child, static].advanced

    def _conflict(self, child: str, claims: list[tuple[str, bool]], now: float) -> str:
        parents = sorted({parent for parent, _ in claims})
        if len(parents) > 1:
            return f"{child} has two parents, {' and '.join(parents)}"
        name = f"{parents[0]} -> {child}"
        if len(claims) > 1:
            return f"{name} is published as both static and moving"
        if child in self._contested:
            return f"{name} is in the mounts file, but another publisher gives it another pose"
        clashes = self._seen[parents[0], child, claims[0][1]].clashes
        if len(clashes) == 3 and now - clashes[0] < _MEMORY:
            return f"{name} flickers between two poses, so it has two publishers"
        return ""


def _gap(first: Pose, second: Pose) -> float:
    """Metres plus radians."""
    return sum(first.distance(second))


def _flickers(samples: Sequence[Edge], robot: Pose) -> bool:
    """A jump away and straight back, which is how two interleaved publishers look.

    It is measured at `robot`. Far from the origin, SLAM's noise in heading moves that origin a lot.
    """
    if abs(samples[-1].stamp - samples[0].stamp) > 250_000_000:
        return False
    before, away, back = (one.parent_from_child @ robot for one in samples)
    jump = _gap(before, away)
    return jump > 0.05 and _gap(before, back) < jump / 2


def _shape(parents: dict[str, str]) -> list[Diagnostic]:
    """Loops, and parts that no edge joins."""
    trees: dict[str, list[str]] = {}
    for child in parents:
        path = [child]
        while path[-1] in parents:
            if (parent := parents[path[-1]]) in path:
                loop = ", ".join(sorted(path[path.index(parent) :]))
                return [Diagnostic(Level.ERROR, "loop", f"TF has a loop through {loop}")]
            path.append(parent)
        trees.setdefault(path[-1], []).append(child)
    if len(trees) < 2:
        return []
    parts = " and ".join(
        f"{root} (with {', '.join(below[:3])}{', ...' if len(below) > 3 else ''})"
        for root, below in sorted(trees.items())
    )
    text = f"the chain is broken: no edge joins {parts}; add one to the mounts or the URDF"
    return [Diagnostic(Level.ERROR, "chain", text)]
