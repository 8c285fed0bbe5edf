"""Finds a Hartmann sensor's spots, and which lenslet of a reference each belongs to."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.sky.background import remove_background
from tracking_nodes.core.sky.spikes import despike
from tracking_nodes.core.sky.spots import measure_shape, peaks, smoothed

FEWEST = 9
"""Spots: a 3 by 3 grid. Fewer cannot be checked for an even pitch."""

_MIN_SNR = 6.0
"""Sigmas after smoothing, which a spot's peak must exceed."""
_DIM = 0.15
"""A spot below this share of the usual one is a lenslet at the rim, or a diffraction lobe."""
_PIECES = 5
"""Of the background's spline across the image, few enough that it cannot follow the pupil."""
_UNEVEN = 0.12
"""By what share the gaps between a grid's neighbours usually differ, at the most."""
_MATCH_TOLERANCE = 0.35
"""Pitches by which a spot may differ from what its neighbours suggest."""
_SLIPS, _SLIP_COST = 2.5, 3.0
"""Pitches by which the whole pattern may have moved, and the matches that each must gain."""


class Spots(NamedTuple):
    places: Array
    """(n, 2) x and y. The first pixel's centre is (0, 0)."""
    pitch: float


def find_spots(pixels: Array) -> Spots:
    signal, noise, _ = remove_background(pixels, max(pixels.shape[:2]) // _PIECES, binning=1)
    sigmas = despike(signal / noise)
    signal = sigmas * noise
    width = measure_shape(sigmas, max(_MIN_SNR, _DIM * float(np.percentile(sigmas, 99.9)))).width
    soft = smoothed(signal, width)
    rows, columns = peaks(soft, 0.0, math.ceil(2 * width))
    clear = soft[rows, columns] > _MIN_SNR * noise[rows, columns]
    places, heights = np.column_stack([columns, rows])[clear], soft[rows, columns][clear]
    if len(places) >= FEWEST:
        usual = np.median(heights[heights > _DIM * heights[FEWEST - 1]])
        places = places[heights > _DIM * usual]
    if len(places) < FEWEST:
        raise DataError(
            f"it shows {len(places)} spots, and {FEWEST} are needed; check the exposure"
        )
    tree = KDTree(places)
    pitch = float(np.median(tree.query(places, 3)[0][:, 1:]))
    lobes = tree.query_pairs(0.55 * pitch, output_type="ndarray")[:, 1]
    places = np.delete(places, lobes, axis=0)
    reach = max(min(math.ceil(4 * width), int(pitch / 2)), 2)
    whole = ((places >= reach) & (places < np.subtract(signal.shape[::-1], reach))).all(1)
    places = _centroids(signal, places[whole], width, reach)
    gaps = KDTree(places).query(places, 3)[0][:, 1:]
    if len(places) < FEWEST or np.median(np.abs(gaps / np.median(gaps) - 1)) > _UNEVEN:
        raise DataError("its spots form no grid; is it from a Hartmann sensor?")
    return Spots(places, float(np.median(gaps)))


def match_spots(spots: Spots, reference: Spots) -> tuple[Array, Array]:
    """Indices into each. A grid repeats, so of equally good matches the least shifted is taken."""
    places, tree = spots.places, KDTree(reference.places)
    seed = int(np.linalg.norm(places - np.median(places, axis=0), axis=1).argmin())
    best, most = np.full(len(places), -1), -math.inf
    for start in tree.query_ball_point(places[seed], _SLIPS * reference.pitch):
        partners = _grow(places, seed, start, tree, reference.pitch)
        found = partners >= 0
        slip = np.linalg.norm((places[found] - tree.data[partners[found]]).mean(0))
        if (score := found.sum() - _SLIP_COST * slip / reference.pitch) > most:
            best, most = partners, score
    return np.flatnonzero(best >= 0), best[best >= 0]


def _grow(places: Array, seed: int, start: int, reference: KDTree, pitch: float) -> Array:
    """Outwards from one pair, so that a spot may lie any number of lenslets from its own."""
    partners = np.full(len(places), -1)
    partners[seed] = start
    while True:
        done, left = np.flatnonzero(partners >= 0), np.flatnonzero(partners < 0)
        gaps, nearest = KDTree(places[done]).query(places[left])
        shifts = places[done] - reference.data[partners[done]]
        misses, found = reference.query(places[left] - shifts[nearest])
        fits = (misses < _MATCH_TOLERANCE * pitch) & ~np.isin(found, partners)
        if not fits.any():
            return partners
        fits &= gaps < max(gaps[fits].min() + 0.2 * pitch, 1.2 * pitch)
        found, first = np.unique(found[fits], return_index=True)
        partners[left[fits][first]] = found


def _centroids(signal: Array, places: Array, width: float, reach: int) -> Array:
    """Under a Gaussian window that follows the spot, which keeps the sky's noise out."""
    steps = np.arange(-reach, reach + 1)
    patches = signal[places[:, 1, None, None] + steps[:, None], places[:, 0, None, None] + steps]
    centres = np.zeros((len(places), 2))
    for _ in range(25):
        across, down = np.exp(-0.5 * ((steps - centres.T[..., None]) / max(width, 1)) ** 2)
        seen = patches * down[:, :, None] * across[:, None]
        moments = np.column_stack([seen.sum(1) @ steps, seen.sum(2) @ steps])
        centres = (moments / np.maximum(seen.sum((1, 2)), 1e-30)[:, None]).clip(-reach, reach)
    return places + centres
