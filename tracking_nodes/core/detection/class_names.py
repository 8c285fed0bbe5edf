"""The labels of a model's classes, and those that a user chooses."""

from collections.abc import Mapping, Sequence

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import suggest
from tracking_nodes.core.text import printable

_COCO = (
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,,"
    "backpack,umbrella,,,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,"
    "baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle,,wine glass,cup,fork,"
    "knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,"
    "couch,potted plant,bed,,dining table,,,toilet,,tv,laptop,mouse,remote,keyboard,cell phone,"
    "microwave,oven,toaster,sink,refrigerator,,book,clock,vase,scissors,teddy bear,hair drier,"
    "toothbrush"
)
COCO_BY_ID = ("", *_COCO.split(","))
"""By the data set's category id, 91 places. An empty one is an id that it never uses."""
COCO = tuple(filter(None, COCO_BY_ID))
"""The same 80, numbered without gaps."""
_UNUSED = "N/A"
"""How DETR's configuration names such an id."""


def labels_for(count: int, names: Mapping[int, str]) -> tuple[str, ...]:
    """By index: the model's own names, else COCO's if the count fits, else the indices."""
    if names:
        return tuple(names.get(index, "").replace(_UNUSED, "") for index in range(count))
    by_count = {len(known): known for known in (COCO, COCO_BY_ID)}
    return by_count.get(count) or tuple(map(str, range(count)))


def chosen_labels(classes: Sequence[str], labels: Sequence[str]) -> frozenset[str]:
    """Case and underscores do not count. A list given as text has its names split into words."""
    known = {_plain(label): label for label in labels}
    chosen, words = set(), [_plain(one) for one in classes if one.strip()]
    while words:
        # The longest run of words that is a name: `hot dog` before `hot`.
        runs = (" ".join(words[:count]) for count in range(len(words), 0, -1))
        found = next(((i, run) for i, run in enumerate(runs) if run in known), None)
        if not found:
            advice = suggest(words[0], known)
            raise ParameterError(printable(f"classes: the model has no {words[0]!r}; {advice}"))
        chosen.add(known[found[1]])
        words = words[len(words) - found[0] :]
    return frozenset(chosen)


def _plain(label: str) -> str:
    return " ".join(label.lower().replace("_", " ").split())
