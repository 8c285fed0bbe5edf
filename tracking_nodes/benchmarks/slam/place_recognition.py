"""Place recognition on a folder of pictures: `images/`, and the true pairs in `loops.txt`."""

import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracking_nodes.benchmarks.feeding import images_in
from tracking_nodes.core.arrays import to_grey
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.loop_closure import bag_of_words, two_view_check
from tracking_nodes.core.vision import features
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.tum_file import read_rows

TRUTH = "loops.txt"
RECENT = 2
"""The latest pictures, which are not searched. The truth counts a place as two pictures either
way, but lists only returns to it."""

Pair = tuple[int, int]


@dataclass(frozen=True)
class PlaceScore:
    images: int
    loop_matches: int
    """How many pictures show a place seen before."""
    true_loops: list[Pair]
    """(picture, earlier picture), counted from 1."""
    false_loops: list[Pair]
    cpu_seconds: float

    @property
    def recall(self) -> float:
        return len(self.true_loops) / self.loop_matches if self.loop_matches else 1.0


def run_places(folder: Path, recent: int = RECENT) -> PlaceScore:
    """Looks each picture up among the earlier ones, for one loop at most, and then adds it."""
    truth = _read_truth(folder / TRUTH)
    for module in (features, bag_of_words, two_view_check):
        module.warm_up()
    index = bag_of_words.BagOfWords()
    stored: list[features.Features] = []
    loops = []
    spent = 0.0
    with closing(open_source(folder / "images")) as source:
        for number, image in enumerate(images_in(source)):
            before = time.process_time()
            seen = features.Extractor(to_grey(image.pixels)).detect()
            allowed = np.arange(number) < number - recent
            if found := two_view_check.recognise(seen, index, stored, allowed):
                loops.append((number + 1, found[0].keyframe + 1))
            index.add(seen.descriptors)
            stored.append(seen)
            spent += time.process_time() - before
    loop_matches = {later for later, _ in truth}
    if max(loop_matches, default=0) > len(stored):
        raise FileError(
            f"{folder} has {len(stored)} pictures, but {TRUTH} names {max(loop_matches)}"
        )
    true, false = [p for p in loops if p in truth], [p for p in loops if p not in truth]
    return PlaceScore(len(stored), len(loop_matches), true, false, spent)


def _read_truth(path: Path) -> set[Pair]:
    pairs = set()
    for row in read_rows(path):
        if len(row.fields) != 2 or not all(map(str.isdecimal, row.fields)):
            raise row.error("write the numbers of two pictures")
        earlier, later = sorted(map(int, row.fields))
        pairs.add((later, earlier))
    return pairs
