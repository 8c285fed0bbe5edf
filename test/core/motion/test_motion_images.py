import cv2
import numpy as np
import pytest
from support.motion import HEIGHT, WIDTH, quiet, shot, view, walker, watch

from tracking_nodes.core.diagnostics import Level
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.motion.detector import MotionDetector
from tracking_nodes.core.motion.parameters import METHODS
from tracking_nodes.core.motion.result import CameraState
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Image

WALK = [shot(view(walker(index) if index > 3 else None), index) for index in range(14)]
BLACK = np.zeros_like(WALK[0])


def with_holes(pixels):
    pixels = pixels[..., 2] / np.float32(255)
    pixels[:4, :4] = np.nan
    return pixels


KINDS = {
    "grey": lambda pixels: pixels[..., 2],
    "12 bits in colour": lambda pixels: pixels.astype(np.uint16) * 16,
    "thermal": lambda pixels: pixels[..., 2].astype(np.uint16) * 3 + 29000,
    "signed": lambda pixels: pixels[..., 2].astype(np.int32) - 500,
    "floats": with_holes,
    "two channels": lambda pixels: pixels[..., :0:-1],
}


@pytest.mark.parametrize("kind", KINDS)
def test_any_depth_of_image(kind):
    results = watch(map(KINDS[kind], WALK))
    assert quiet(results[:4])
    (found,) = results[-1].detections
    assert found.box == pytest.approx(walker(13), abs=3)
    assert found.score > 0.5


def test_the_noise_of_a_plain_deep_image_is_not_stretched_into_motion():
    pictures = np.random.default_rng(0).normal(29000, 5, (12, HEIGHT, WIDTH)).astype(np.uint16)
    pictures[8:, 50:82, 60:92] += 200
    results = watch(pictures)
    assert quiet(results[:8])
    assert results[-1].detections[0].box == pytest.approx((60, 50, 32, 32), abs=3)


def test_a_large_image_is_worked_on_small_and_answered_in_its_own_pixels():
    last = watch(cv2.resize(pixels, None, fx=7, fy=7) for pixels in WALK[2:])[-1]
    assert max(last.small_mask.shape) <= 400
    mask = last.mask().pixels
    assert (mask.shape, set(np.unique(mask))) == ((7 * HEIGHT, 7 * WIDTH), {0, 255})
    assert last.detections[0].box == pytest.approx(np.multiply(walker(13), 7), abs=21)
    assert cv2.boundingRect(mask) == pytest.approx(last.detections[0].box, abs=3)


@pytest.mark.parametrize("method", METHODS)
def test_black_frames_are_skipped(method):
    results = watch([BLACK, BLACK, *WALK[:12], BLACK, *WALK[12:]], method=method)
    assert quiet([*results[:6], results[14]])
    assert [results[index].view for index in (1, 2, 14)] == [
        CameraState.BLANK,
        CameraState.NEW,
        CameraState.BLANK,
    ]
    assert results[15].detections[0].id == results[13].detections[0].id


@pytest.mark.parametrize("method", METHODS)
def test_a_new_size_starts_afresh(method):
    shapes = [(16, 16), (17, 190), (140, 16), (60, 80)]
    crops = [np.ascontiguousarray(one[:h, :w]) for h, w in shapes for one in WALK[:3]]
    results = watch(WALK[:8] + crops, method=method)
    assert quiet(results[8:])
    assert [one.mask().pixels.shape for one in results[8::3]] == shapes


def test_a_cut_to_another_scene_gives_no_clear_mover():
    results = watch(WALK[:4] + [shot(view(seed=5), index) for index in range(10)])
    assert not any(one.score >= 0.5 for result in results for one in result.detections)
    assert quiet(results[-2:])


def test_a_tiny_image_is_refused():
    with pytest.raises(DataError, match="the image is 40x3; motion needs sides of 16 px"):
        watch([BLACK[:3, :40]])


def test_a_rewind_gives_the_same_results_again_and_a_black_image_is_reported():
    pipeline, laps = Pipeline(MotionDetector, {}), []
    for _ in range(2):
        laps.append([])
        for index, pixels in enumerate([*WALK, BLACK]):
            pipeline.add("image", Image(10**9 + index * 10**8, "camera", pixels))
            laps[-1] += [step.result.detections for step in pipeline.steps()]
    assert pipeline.rewinds == 1
    assert laps[0] == laps[1]
    assert laps[0][-2]
    (diagnostic,) = pipeline.capability.diagnostics()
    assert diagnostic.level is Level.WARN
    assert "all black" in diagnostic.text
