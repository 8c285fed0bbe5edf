"""Whether the ids of the camera's boxes are those of a tracker, and the tracks that they name."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.fusion.frustum_association import Frustum
from tracking_nodes.core.geometry.overlap import overlap

_SAME_BOX = 0.5
"""The IoU from which a box continues one of the last image."""
_MEMORY, _MOST_CHANGES = 0.05, 0.1
"""The weight of one box in the share of boxes that change ids, and that share for a tracker."""
_MOST_NAMES = 1000
"""Ids that are remembered. The one that was seen longest ago is forgotten first."""


class CameraIdentities:
    def __init__(self) -> None:
        self._last: Sequence[Frustum] = ()
        self._changes = 0.0
        self._names: dict[str, str] = {}

    def checked(self, frustums: Sequence[Frustum]) -> list[Frustum]:
        """Without ids that are no identities: some detectors give a class or a row number."""
        counts = Counter(one.id for one in frustums)
        last, self._last = self._last, frustums
        if last and frustums and any(counts):
            fits = overlap(
                np.array([one.box for one in frustums])[:, None],
                np.array([one.box for one in last]),
            )
            for one, row in zip(frustums, fits, strict=True):
                if same := [last[k].id for k in np.flatnonzero(row > _SAME_BOX).tolist()]:
                    changed = one.id not in same or counts[one.id] > 1
                    self._changes += _MEMORY * (changed - self._changes)
        trusted = self._changes < _MOST_CHANGES
        return [one if trusted and counts[one.id] == 1 else one._replace(id="") for one in frustums]

    def name(self, camera_id: str) -> str:
        """The id of the track that last had this box, or nothing."""
        return self._names.get(camera_id, "")

    def remember(self, camera_id: str, track_id: str) -> None:
        self._names = {key: name for key, name in self._names.items() if name != track_id}
        self._names[camera_id] = track_id
        if len(self._names) > _MOST_NAMES:
            del self._names[next(iter(self._names))]
