"""The parameters of `multi_tracker`."""

from dataclasses import dataclass

from tracking_nodes.core.parameters import Parameters, parameter


@dataclass(frozen=True)
class MultiTrackerParameters(Parameters):
    start_score: float = parameter(
        0.5,
        "The least score of a detection that starts a track. The further over it, the sooner the "
        "track is confirmed.",
        limits=(0, 0.99),
        live=True,
    )
    min_score: float = parameter(
        0.1,
        "The least score of a detection that continues a track.",
        limits=(0, 1),
        live=True,
    )
    rescale_scores: bool = parameter(
        True,
        "Lowers the scores of a detector whose best are over 0.92, before `start_score`. "
        "Published scores stay the detector's.",
        live=True,
    )
    max_age: float = parameter(
        3.0,
        "How long a track keeps its id without a detection. It must exceed the detector's period "
        "and delay together.",
        unit="s",
        limits=(0.1, 60),
        live=True,
    )
    use_image: bool = parameter(
        True, "If false, `image` is not read, and tracks come from the boxes alone."
    )
