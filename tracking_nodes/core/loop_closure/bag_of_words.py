"""Place recognition by a bag of words that needs no vocabulary.

A word is a fixed subset of a descriptor's bits. Noise spoils most of a corner's words, so each
corner has several, and a word is long enough that two keyframes seldom share it by chance.
"""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_SUBSETS = 10
"""Words per descriptor. With more, one is likelier to survive noise, but the index grows."""
_WORD_BITS = 20
"""Longer words collide less, but noise spoils more. With the subset's number they fill 24 bits."""
_BITS = np.random.RandomState(0).permutation(256)[: _SUBSETS * _WORD_BITS].reshape(_SUBSETS, -1)
"""The descriptor bits of each word: disjoint, and the same in every run."""

# An entry of the index is 32 bits: a word of 24, then a keyframe of 8 within its volume.
_PER_VOLUME = 256
_PAGE_BITS = 17
"""Leading bits of a word that index a page. More shorten its scan; this takes 512 KiB a volume."""


class _Volume:
    """The inverted index of successive keyframes: sorted entries, and where each page starts."""

    def __init__(self) -> None:
        self.entries = np.empty(0, np.uint32)
        self.pages = np.zeros(2**_PAGE_BITS + 1, np.uint32)


class BagOfWords:
    """Keyframes numbered from 0 in the order they are added."""

    def __init__(self) -> None:
        self._volumes: list[_Volume] = []
        self._sizes: list[int] = []

    def __len__(self) -> int:
        return len(self._sizes)

    def add(self, descriptors: Array) -> int:
        keyframe = len(self)
        if keyframe % _PER_VOLUME == 0:
            self._volumes.append(_Volume())
        words = _words(descriptors)
        volume, entries = self._volumes[-1], words | np.uint32(keyframe % _PER_VOLUME)
        volume.entries = _merged(volume.entries, volume.pages, entries)
        self._sizes.append(len(words))
        return keyframe

    def scores(self, descriptors: Array) -> Array:
        """For every place, 0 to 1: the share of words in common, rare ones counting most."""
        if not self._volumes:
            return np.zeros(0)
        words = _words(descriptors)
        spans = [_find(volume.entries, volume.pages, words) for volume in self._volumes]
        holders = np.maximum(np.sum([stop - start for start, stop in spans], axis=0), 1)
        weights = (np.log((len(self) + 1) / holders) / np.log(len(self) + 1)) ** 2
        votes = [_vote(v.entries, s, weights) for v, s in zip(self._volumes, spans, strict=True)]
        # The floor keeps a nearly blank picture from scoring well on a few chance words.
        sizes = np.maximum(self._sizes, len(words) / 4)
        return np.concatenate(votes)[: len(self)] / np.sqrt(np.maximum(sizes * len(words), 1))


def warm_up() -> None:
    keyframes, descriptors = BagOfWords(), np.zeros((1, 32), np.uint8)
    keyframes.add(descriptors)
    keyframes.scores(descriptors)


def _words(descriptors: Array) -> Array:
    """Sorted, each once, and shifted to where an entry holds them."""
    words = _spell(np.array(descriptors, np.uint8, order="C").reshape(-1, 32), _BITS)
    words.sort()
    return words[np.diff(words, prepend=-1) != 0]


@kernel
def _spell(descriptors: Array, subsets: Array) -> Array:
    words = np.empty(len(descriptors) * len(subsets), np.uint32)
    for index in range(len(descriptors)):
        for subset in range(len(subsets)):
            word = subset
            for at in range(subsets.shape[1]):
                bit = subsets[subset, at]
                word = 2 * word + (descriptors[index, np.uint32(bit >> 3)] >> (bit & 7) & 1)
            # An odd factor is one to one, and spreads like words evenly over the pages.
            words[index * len(subsets) + subset] = (word * 0x9E3779 & 0xFFFFFF) << 8
    return words


@kernel
def _merged(old: Array, pages: Array, new: Array) -> Array:
    """Both sorted arrays as one. Moves the starts of `pages` to suit."""
    merged = np.empty(len(old) + len(new), np.uint32)
    start = 0
    for index in range(len(new) + 1):
        stop = len(old)
        if index < len(new):
            stop = max(start, int(np.int64(pages[new[index] >> (32 - _PAGE_BITS)])))
            while stop < len(old) and old[stop] < new[index]:
                stop += 1
            merged[stop + index] = new[index]
        source, target = old[start:stop], merged[start + index :]
        for at in range(len(source)):
            target[at] = source[at]
        start = stop
    earlier = 0
    for page in range(len(pages)):
        while earlier < len(new) and new[earlier] >> (32 - _PAGE_BITS) < page:
            earlier += 1
        pages[page] += earlier
    return merged


@kernel
def _find(entries: Array, pages: Array, words: Array) -> Array:
    """Where each word's entries start, and where they stop."""
    spans = np.empty((2, len(words)), np.int64)
    for index in range(len(words)):
        word = words[index]
        page = word >> (32 - _PAGE_BITS)
        start = stop = np.int64(pages[page])
        for at in range(np.uint64(pages[page]), np.uint64(pages[page + 1])):
            start += entries[at] < word
            stop += entries[at] < word + _PER_VOLUME
        spans[0, index], spans[1, index] = start, stop
    return spans


@kernel
def _vote(entries: Array, spans: Array, weights: Array) -> Array:
    votes = np.zeros(_PER_VOLUME)
    for index in range(len(weights)):
        weight = weights[index]
        for at in range(np.uint64(spans[0, index]), np.uint64(spans[1, index])):
            votes[np.uint8(entries[at])] += weight
    return votes
