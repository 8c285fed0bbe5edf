import numpy as np
import pytest

from tracking_nodes.core.loop_closure.bag_of_words import BagOfWords


def keyframe(seed, count=100):
    return np.random.RandomState(seed).randint(0, 256, (count, 32)).astype(np.uint8)


def test_each_of_many_keyframes_is_found_from_spoilt_descriptors():
    keyframes = BagOfWords()
    assert [keyframes.add(keyframe(seed)) for seed in range(300)] == list(range(len(keyframes)))
    noise = np.packbits(np.random.RandomState(0).rand(100, 256) < 0.1, axis=1)
    for seed in (0, 100, 255, 256, 299):
        scores = keyframes.scores(keyframe(seed) ^ noise)
        assert len(scores) == 300
        assert scores[seed] > 5 * np.delete(scores, seed).max()
        assert keyframes.scores(keyframe(seed))[seed] == pytest.approx(1, abs=0.03)


def test_what_is_seen_everywhere_counts_for_little():
    keyframes, wallpaper = BagOfWords(), keyframe(99, 300)
    for seed in range(20):
        keyframes.add(np.vstack([wallpaper, keyframe(seed)]))
    rare = keyframes.add(keyframe(50, 400))
    assert keyframes.scores(np.vstack([wallpaper, keyframe(50, 30)])).argmax() == rare


def test_blank_pictures_score_nothing():
    keyframes = BagOfWords()
    assert len(keyframes.scores(keyframe(0))) == 0
    keyframes.add(keyframe(0, 0))
    keyframes.add(keyframe(0))
    assert keyframes.scores(keyframe(0, 0)).tolist() == [0, 0]
    assert keyframes.scores(keyframe(0)).tolist() == pytest.approx([0, 1])
