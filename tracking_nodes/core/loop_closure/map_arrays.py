"""A global map as named arrays, which is what a map file holds."""

from collections.abc import Mapping, Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.lidar import surfels
from tracking_nodes.core.loop_closure.global_map import NO_PAIRS, Constraint, GlobalMap, MapKeyframe
from tracking_nodes.core.vision import view as views

_TABLES = {
    "keyframes": np.dtype(
        [
            ("stamp", "<i8"),
            ("base_from_view", "<f8", (4, 4)),
            ("map_from_view", "<f8", (4, 4)),
            ("scale", "<f8"),
        ]
    ),
    "constraints": np.dtype(
        [
            ("first", "<i8"),
            ("second", "<i8"),
            ("first_from_second", "<f8", (4, 4)),
            ("ratio", "<f8"),
            ("sigmas", "<f8", 3),
            ("slack", "<f8", 2),
            ("matches", "<i8"),
            ("pairs", "<i8"),
            ("kept", "?"),
        ]
    ),
    "pairs": np.dtype("<i8"),
    **views.TABLES,
    "surfels": surfels.SURFEL,
    "surfel_counts": np.dtype("<i8"),
}


def to_arrays(global_map: GlobalMap) -> dict[str, Array]:
    """Of a global map with at least one keyframe."""
    keyframes = [
        (p.stamp, p.base_from_view, p.map_from_view, p.scale) for p in global_map.keyframes
    ]
    constraints = [
        (
            *(
                constraint.first,
                constraint.second,
                constraint.first_from_second,
                constraint.ratio,
                constraint.sigmas,
            ),
            *(constraint.slack, constraint.matches, len(constraint.pairs), constraint.kept),
        )
        for constraint in global_map.constraints
    ]
    return {
        "metric": np.array(global_map.metric),
        "keyframes": np.array(keyframes, _TABLES["keyframes"]),
        "constraints": np.array(constraints, _TABLES["constraints"]),
        "pairs": np.concatenate(
            [NO_PAIRS, *(constraint.pairs for constraint in global_map.constraints)]
        ).ravel(),
        **views.to_tables([keyframe.view for keyframe in global_map.keyframes]),
        **surfel_tables([keyframe.view.surfels for keyframe in global_map.keyframes]),
    }


def surfel_tables(each: Sequence[Array]) -> dict[str, Array]:
    """From the surfels of each keyframe."""
    return {
        "surfels": np.concatenate([surfels.NO_SURFELS, *each]),
        "surfel_counts": np.array(list(map(len, each)), np.int64),
    }


def from_arrays(arrays: Mapping[str, Array]) -> GlobalMap:
    """Raises KeyError or ValueError for arrays that are not a global map."""
    for name, kind in _TABLES.items():
        if arrays[name].dtype != kind or arrays[name].ndim != 1:
            raise ValueError(f"its {name} are of the wrong form")
    keyframes, constraints = arrays["keyframes"], arrays["constraints"]
    for table in (keyframes, constraints, arrays["views"]):
        if not all(np.isfinite(table[name]).all() for name in table.dtype.names or ()):
            raise ValueError("it holds a number that is not finite")
    if not np.isin([constraints["first"], constraints["second"]], np.arange(len(keyframes))).all():
        raise ValueError("a constraint leads to no keyframe")
    counts = arrays["surfel_counts"]
    if (counts.any() and not counts.all()) or not surfels.are_sound(arrays["surfels"]):
        raise ValueError("its surfels are incomplete")

    global_map = GlobalMap(bool(arrays["metric"]))
    seen = views.from_tables(arrays), views.split(arrays["surfels"], counts)
    for (stamp, *rest), view, own in zip(keyframes.tolist(), *seen, strict=True):
        global_map.add(MapKeyframe(stamp, view._replace(surfels=own), *rest))
    all_pairs = views.split(arrays["pairs"].reshape(-1, 2), constraints["pairs"])
    for row, pairs in zip(constraints.tolist(), all_pairs, strict=True):
        first, second, between, ratio, sigmas, slack, matches, _, kept = row
        global_map.constraints.append(
            Constraint(first, second, between, ratio, sigmas, slack, matches, pairs, kept)
        )
    return global_map
