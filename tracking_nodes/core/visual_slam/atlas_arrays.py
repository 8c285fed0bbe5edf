"""An atlas as named arrays, which is what a map file holds."""

from collections.abc import Mapping

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.visual_slam import flaws
from tracking_nodes.core.visual_slam.atlas import NO_PAIRS, Atlas, Link, Place
from tracking_nodes.core.visual_slam.features import Features
from tracking_nodes.core.visual_slam.keyframe import SIGHTING, View, as_pinhole
from tracking_nodes.core.visual_slam.relief import NO_RELIEF

_FEATURE = np.dtype([("pixel", "<f4", 2), ("level", "u1"), ("descriptor", "u1", 32)])
_PLACE = np.dtype(
    [
        ("stamp", "<i8"),
        ("base_from_view", "<f8", (4, 4)),
        ("map_from_view", "<f8", (4, 4)),
        ("scale", "<f8"),
        ("pinhole", "<f8", 6),
        ("nearness_noise", "<f8"),
        ("velocity", "<f8", 6),
        ("flaws", "<f8", flaws.COUNT),
        ("features", "<i8"),
        ("sightings", "<i8"),
        ("reliefs", "<i8"),
        ("relief_shape", "<i8", 2),
        ("lag", "<f8"),
    ]
)
_LINK = np.dtype(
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
)


def to_arrays(atlas: Atlas) -> dict[str, Array]:
    """Copies. In a place or a link, a list is given by its length, and its rows follow in turn."""
    views = [place.view for place in atlas.places]
    places = [
        (
            *(place.stamp, place.base_from_view, place.map_from_view, place.scale),
            *(view.pinhole, view.nearness_noise, view.velocity, view.flaws),
            *(len(view.features.pixels), len(view.sightings), view.relief.size),
            *(view.relief.shape, view.lag),
        )
        for place, view in zip(atlas.places, views, strict=True)
    ]
    links = [
        (
            *(link.first, link.second, link.first_from_second, link.ratio, link.sigmas),
            *(link.slack, link.matches, len(link.pairs), link.kept),
        )
        for link in atlas.links
    ]
    features = np.zeros(sum(len(view.features.pixels) for view in views), _FEATURE)
    for name, parts in zip(
        _FEATURE.names or (), zip(*(v.features for v in views), strict=True), strict=False
    ):
        features[name] = np.concatenate(parts)
    return {
        "metric": np.array(atlas.metric),
        "places": np.array(places, _PLACE),
        "links": np.array(links, _LINK),
        "features": features,
        "sightings": np.concatenate([np.zeros(0, SIGHTING), *(view.sightings for view in views)]),
        "reliefs": np.concatenate([NO_RELIEF.ravel(), *(view.relief.ravel() for view in views)]),
        "pairs": np.concatenate([NO_PAIRS, *(link.pairs for link in atlas.links)]),
    }


def from_arrays(arrays: Mapping[str, Array]) -> Atlas:
    """Raises KeyError or ValueError for arrays that are not an atlas."""
    kinds = {"places": _PLACE, "links": _LINK, "features": _FEATURE, "sightings": SIGHTING}
    for name, kind in kinds.items():
        if arrays[name].dtype != kind or arrays[name].ndim != 1:
            raise ValueError(f"its {name} are of the wrong form")
    places, links = arrays["places"], arrays["links"]
    numbers = [table[name] for table in (places, links) for name in table.dtype.names or ()]
    ends = np.concatenate([links["first"], links["second"]])
    if (
        not all(np.isfinite(one).all() for one in numbers)
        or not np.isin(ends, range(len(places))).all()
    ):
        raise ValueError("its places and links do not fit together")

    atlas = Atlas(bool(arrays["metric"]))
    lists = (_rows(arrays, places, name) for name in ("features", "sightings", "reliefs"))
    for row, features, sightings, relief in zip(places, *lists, strict=True):
        found = Features(*(np.ascontiguousarray(features[name]) for name in _FEATURE.names or ()))
        lens = as_pinhole(row["pinhole"]), float(row["nearness_noise"])
        view = View(
            *lens,
            row["velocity"],
            row["flaws"],
            found,
            sightings,
            relief.reshape(row["relief_shape"]),
            float(row["lag"]),
        )
        poses = row["base_from_view"], row["map_from_view"]
        atlas.add(Place(int(row["stamp"]), view, *poses, float(row["scale"])))
    for row, pairs in zip(links, _rows(arrays, links, "pairs"), strict=True):
        first, second, between, ratio, sigmas, slack, matches, _, kept = row.item()
        link = Link(
            first, second, between, ratio, sigmas, slack, matches, pairs.reshape(-1, 2), kept
        )
        atlas.links.append(link)
    return atlas


def _rows(arrays: Mapping[str, Array], table: Array, name: str) -> list[Array]:
    if table[name].sum() != len(arrays[name]) or (table[name] < 0).any():
        raise ValueError(f"its {name} are incomplete")
    return np.split(arrays[name], np.cumsum(table[name]))[:-1]
