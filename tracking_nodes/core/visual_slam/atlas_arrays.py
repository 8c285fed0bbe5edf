"""An atlas as named arrays, which is what a map file holds."""

from collections.abc import Mapping

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.visual_slam import view as views
from tracking_nodes.core.visual_slam.atlas import NO_PAIRS, Atlas, Link, Place

_TABLES = {
    "places": np.dtype(
        [
            ("stamp", "<i8"),
            ("base_from_view", "<f8", (4, 4)),
            ("map_from_view", "<f8", (4, 4)),
            ("scale", "<f8"),
        ]
    ),
    "links": np.dtype(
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
}


def to_arrays(atlas: Atlas) -> dict[str, Array]:
    """Of an atlas with at least one place."""
    places = [(p.stamp, p.base_from_view, p.map_from_view, p.scale) for p in atlas.places]
    links = [
        (
            *(link.first, link.second, link.first_from_second, link.ratio, link.sigmas),
            *(link.slack, link.matches, len(link.pairs), link.kept),
        )
        for link in atlas.links
    ]
    return {
        "metric": np.array(atlas.metric),
        "places": np.array(places, _TABLES["places"]),
        "links": np.array(links, _TABLES["links"]),
        "pairs": np.concatenate([NO_PAIRS, *(link.pairs for link in atlas.links)]).ravel(),
        **views.to_tables([place.view for place in atlas.places]),
    }


def from_arrays(arrays: Mapping[str, Array]) -> Atlas:
    """Raises KeyError or ValueError for arrays that are not an atlas."""
    for name, kind in _TABLES.items():
        if arrays[name].dtype != kind or arrays[name].ndim != 1:
            raise ValueError(f"its {name} are of the wrong form")
    places, links = arrays["places"], arrays["links"]
    for table in (places, links, arrays["views"]):
        if not all(np.isfinite(table[name]).all() for name in table.dtype.names or ()):
            raise ValueError("it holds a number that is not finite")
    if not np.isin([links["first"], links["second"]], np.arange(len(places))).all():
        raise ValueError("a link leads to no place")

    atlas = Atlas(bool(arrays["metric"]))
    for (stamp, *rest), view in zip(places.tolist(), views.from_tables(arrays), strict=True):
        atlas.add(Place(stamp, view, *rest))
    all_pairs = views.split(arrays["pairs"].reshape(-1, 2), links["pairs"])
    for row, pairs in zip(links.tolist(), all_pairs, strict=True):
        first, second, between, ratio, sigmas, slack, matches, _, kept = row
        atlas.links.append(Link(first, second, between, ratio, sigmas, slack, matches, pairs, kept))
    return atlas
