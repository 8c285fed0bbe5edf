import numpy as np
import pytest

from tracking_nodes.core.visual_slam.places import Places


def place(seed, count=100):
    return np.random.RandomState(seed).randint(0, 256, (count, 32)).astype(np.uint8)


def test_each_of_many_places_is_found_from_spoilt_descriptors():
    places = Places()
    assert [places.add(place(seed)) for seed in range(300)] == list(range(len(places)))
    noise = np.packbits(np.random.RandomState(0).rand(100, 256) < 0.1, axis=1)
    for seed in (0, 100, 255, 256, 299):
        scores = places.scores(place(seed) ^ noise)
        assert len(scores) == 300
        assert scores[seed] > 5 * np.delete(scores, seed).max()
        assert places.scores(place(seed))[seed] == pytest.approx(1, abs=0.03)


def test_what_is_seen_everywhere_counts_for_little():
    places, wallpaper = Places(), place(99, 300)
    for seed in range(20):
        places.add(np.vstack([wallpaper, place(seed)]))
    rare = places.add(place(50, 400))
    assert places.scores(np.vstack([wallpaper, place(50, 30)])).argmax() == rare


def test_blank_pictures_score_nothing():
    places = Places()
    assert len(places.scores(place(0))) == 0
    places.add(place(0, 0))
    places.add(place(0))
    assert places.scores(place(0, 0)).tolist() == [0, 0]
    assert places.scores(place(0)).tolist() == pytest.approx([0, 1])
