"""A linear SVM that learns from bags of instances (Andrews et al., mi-SVM)."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_BAGS = 40
"""Positive bags that are kept. More remember more views of the target, and slow each fit."""
_RECENT = 10
"""So many bags are the newest. The others are the first, and a sample of the target's past."""
_NEGATIVES = 240
"""Hard negatives that are kept. More cover more of the background, and slow each fit."""
_COST = 2.0
"""The SVM's C. More fits the instances closely, the mislabelled ones too."""
_PASSES = 2
"""Of coordinate descent over all instances, per fit. More converge further, and cost time."""


class MiSvm:
    """Each bag holds the target at least once; negatives never do. Its memory is fixed."""

    def __init__(self, bag: Array) -> None:
        self._per_bag, length = bag.shape
        self._positives = _BAGS * self._per_bag
        count = self._positives + _NEGATIVES
        # The last column is the bias's, and is zero in a row that is still empty.
        self._instances = np.zeros((count, length + 1), np.float32)
        self._labels = np.zeros(count, np.float32)
        self._duals = np.zeros(count, np.float32)
        self._weights = np.zeros(length + 1, np.float32)
        self._random = np.random.default_rng(0)
        self._bags = 0
        self.add_bag(bag)

    @property
    def plane(self) -> tuple[Array, float]:
        """Weights and bias. The margins are at 1 and -1."""
        return self._weights[:-1], float(self._weights[-1])

    def add_bag(self, bag: Array) -> None:
        slot = self._bags
        if slot >= _BAGS:
            lasting = self._random.random() < max(_BAGS / slot, 0.1)
            slot = (
                int(self._random.integers(1, _BAGS - _RECENT)) if lasting else -1 - slot % _RECENT
            )
        self._bags += 1
        self._store(slot % _BAGS * self._per_bag + np.arange(self._per_bag), bag, 1)

    def add_negatives(self, instances: Array) -> None:
        """They replace those that are told from the target most easily."""
        held = slice(self._positives, None)
        scores = np.where(self._labels[held], self._instances[held] @ self._weights, -np.inf)
        easiest = np.argsort(scores, kind="stable")[: len(instances)]
        self._store(self._positives + easiest, instances, -1)

    def fit(self) -> None:
        """Fits the plane, and then labels the bags' instances by it. Later fits alternate on."""
        self._weights = (self._duals * self._labels) @ self._instances
        order = self._random.permutation(np.tile(np.flatnonzero(self._labels), _PASSES))
        _descend(self._instances, self._labels, order, self._duals, self._weights)
        used = min(self._bags, _BAGS) * self._per_bag
        scores = (self._instances[:used] @ self._weights).reshape(-1, self._per_bag)
        target = (scores > 0) | (scores == scores.max(axis=1, keepdims=True))
        labels = np.where(target.ravel(), 1, -1)
        self._duals[:used] *= labels == self._labels[:used]
        self._labels[:used] = labels

    def _store(self, rows: Array, instances: Array, label: int) -> None:
        self._instances[rows, :-1], self._instances[rows, -1] = instances, 1
        self._labels[rows], self._duals[rows] = label, 0


@kernel
def _descend(instances: Array, labels: Array, order: Array, duals: Array, weights: Array) -> None:
    """Dual coordinate descent on the hinge loss, for instances of unit length and a bias."""
    for index in order:
        instance, score = instances[index], np.float32(0)
        for k in range(len(weights)):
            score += instance[k] * weights[k]
        dual = min(max(duals[index] + (1 - labels[index] * score) / 2, 0.0), _COST)
        step = np.float32((dual - duals[index]) * labels[index])
        if step != 0:
            duals[index] = dual
            for k in range(len(weights)):
                weights[k] += step * instance[k]
