"""Drawn scenes and posters that hold no target, but much that could be taken for one."""

import string
from collections.abc import Callable

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

_SCENE = 384
_TILE = 128
_LETTERS = list(string.ascii_letters + string.digits + " " * 10)

Colour = tuple[int, ...]
Count = int | np.int64


class Clutter:
    def __init__(self, random: np.random.Generator, palette: Array) -> None:
        """Many of its colours come from `palette` (n, 3), so that colour alone tells nothing."""
        self._random, self._palette = random, palette
        self._borrowed = 0.3
        self._patterns: list[Callable[[], Array]] = [
            self._clouds,
            self._clouds,
            self._stripes,
            self._tiles,
            self._blocks,
            self._checks,
            self._text,
            self._rings,
            self._spots,
            self._shapes,
            self._shapes,
        ]

    def scene(self) -> Array:
        """Things of all sizes that hide each other, as in a room."""
        random = self._random
        self._borrowed = random.choice((0.0, 0.2, 0.6))
        canvas = cv2.resize(self._clouds(), (_SCENE, _SCENE))
        for size in sorted(np.exp(random.uniform(2.7, 5.8, random.integers(1, 45))), reverse=True):
            self._lay(canvas, self._pattern(), size)
            for _ in range(random.integers(4)):
                self._draw(canvas, size * random.uniform(0.05, 0.5))
        shade = cv2.resize(self._noise(random.integers(3, 24)), (_SCENE, _SCENE))
        return cv2.multiply(canvas, cv2.merge([shade // 3 + 170] * 3), scale=1 / 225)

    def poster(self) -> Array:
        self._borrowed = self._random.choice((0.2, 0.9))
        poster = self._pattern()
        if self._random.random() < 0.5:
            self._draw(poster, self._random.uniform(30, 90))
        if self._random.random() < 0.4:
            width = int(self._random.integers(4, 30))
            if self._random.random() < 0.5:
                cv2.rectangle(poster, (0, 0), (_TILE - 1, _TILE - 1), self.colour(), width)
            else:
                cv2.circle(poster, (_TILE // 2, _TILE // 2), _TILE // 2, self.colour(), width)
        return poster

    def colour(self) -> Colour:
        random = self._random
        if random.random() < self._borrowed:
            colour = self._palette[random.integers(len(self._palette))] + random.normal(0, 10, 3)
        elif random.random() < 0.25:
            colour = random.choice((20, 235)) + random.normal(0, 8, 3)
        else:
            colour = random.uniform(-20, 275) + random.normal(0, 80 * random.random() ** 2, 3)
        return tuple(np.clip(colour, 0, 255).astype(int).tolist())

    def _pattern(self) -> Array:
        return self._patterns[self._random.integers(len(self._patterns))]()

    def _lay(self, canvas: Array, pattern: Array, size: float) -> None:
        """A slanted quadrilateral or ellipse of `pattern`, somewhere."""
        random, side = self._random, int(size)
        square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
        corners = (square - 0.5 + random.normal(0, 0.05, (4, 2))) * (random.uniform(0.25, 1), 1)
        turn = cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), 0.75)[:, :2]
        if side < _TILE / 2:
            pattern = cv2.resize(pattern, (side, side), interpolation=cv2.INTER_AREA)
        warp = cv2.getPerspectiveTransform(
            square * len(pattern), np.array((corners @ turn.T + 0.5) * side, np.float32)
        )
        mask = np.full(pattern.shape[:2], 255, np.uint8)
        if random.random() < 0.2:
            mask = cv2.circle(mask * 0, (len(mask) // 2,) * 2, len(mask) // 2, 255, cv2.FILLED)
        x, y = random.integers(-side // 2, _SCENE - side // 2, 2)
        warp = np.array([[1, 0, min(x, 0)], [0, 1, min(y, 0)], [0, 0, 1]]) @ warp
        part = canvas[max(y, 0) : y + side, max(x, 0) : x + side]
        layer = cv2.cvtColor(cv2.merge([*cv2.split(pattern), mask]), cv2.COLOR_RGBA2mRGBA)
        blend(part, cv2.warpPerspective(layer, warp, part.shape[1::-1]))

    def _draw(self, canvas: Array, size: float) -> None:
        random, colour = self._random, self.colour()
        centre = random.uniform(0.1, 0.9, 2) * len(canvas)
        line = int(1 + random.random() ** 2 * size / 5)
        kind, angle = random.integers(5), random.choice((0, random.uniform(0, 180)))
        sides = size, size * random.uniform(0.2, 1)
        if kind == 0:
            outline = cv2.FILLED if random.random() < 0.6 else line
            cv2.ellipse(canvas, (tuple(centre), sides, angle), colour, outline, cv2.LINE_AA)
            return
        points = centre + random.normal(0, size / 2, (random.integers(3, 7), 2))
        if kind < 3:
            points = cv2.boxPoints((tuple(centre), sides, angle))
        if kind in (1, 3):
            cv2.fillPoly(canvas, [np.array(points, np.int32)], colour, cv2.LINE_AA)
        else:
            cv2.polylines(
                canvas, [np.array(points, np.int32)], bool(kind == 2), colour, line, cv2.LINE_AA
            )

    def _noise(self, rows: Count, columns: Count = 0) -> Array:
        return self._random.integers(0, 256, (rows, columns or rows), np.uint8)

    def _dyed(self, levels: Array, colours: Count, smooth: bool) -> Array:
        """A tile whose grey levels are mapped to so many colours."""
        how = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
        table = cv2.resize(
            np.array([[self.colour() for _ in range(colours)]], np.uint8), (256, 1), None, 0, 0, how
        )
        return cv2.LUT(cv2.merge([levels] * 3), table)

    def _stretched(self, levels: Array, how: int) -> Array:
        return cv2.resize(levels, (_TILE, _TILE), interpolation=how)

    def _plain(self) -> Array:
        return cv2.resize(np.array([[self.colour()]], np.uint8), (_TILE, _TILE))

    def _clouds(self) -> Array:
        random = self._random
        coarse = self._stretched(self._noise(*random.integers(2, 9, 2)), cv2.INTER_CUBIC)
        fine = self._stretched(self._noise(*random.integers(6, 90, 2)), cv2.INTER_CUBIC)
        share = random.random() ** 2
        levels = cv2.addWeighted(coarse, 1 - share, fine, share, 0)
        return self._dyed(levels, random.integers(2, 6), random.random() < 0.7)

    def _stripes(self) -> Array:
        random = self._random
        levels = self._noise(random.integers(4, 64), random.integers(1, 4))
        if random.random() < 0.5:
            levels[::2], levels[1::2] = 0, 255
        return self._dyed(self._stretched(levels, cv2.INTER_NEAREST), random.integers(2, 5), False)

    def _blocks(self) -> Array:
        levels = self._stretched(self._noise(*self._random.integers(2, 16, 2)), cv2.INTER_NEAREST)
        return self._dyed(levels, self._random.integers(2, 6), False)

    def _checks(self) -> Array:
        """Light and dark, in turns or as in a printed code."""
        random = self._random
        cells = np.indices(random.integers(2, 14, 2).tolist()).sum(axis=0) % 2
        cells ^= random.random(cells.shape) < random.choice((0, 0.2, 0.5))
        inks = sorted((self.colour() for _ in range(5)), key=sum)[::4]
        return self._stretched(np.array(inks, np.uint8)[cells], cv2.INTER_NEAREST)

    def _tiles(self) -> Array:
        """Also keys, bricks, windows and shelves."""
        random = self._random
        tile = self._plain() if random.random() < 0.6 else self._clouds()
        (across, down), joint = random.integers(7, 40, 2), self.colour()
        gap, offset = (
            random.integers(1, 2 + min(across, down) // 3),
            random.choice((0, across // 2)),
        )
        for row, y in enumerate(range(0, _TILE, down)):
            tile[y : y + gap] = joint
            tile[y : y + down, (np.arange(_TILE) + row * offset) % across < gap] = joint
        return tile

    def _text(self) -> Array:
        random, tile, ink = self._random, self._plain(), self.colour()
        height = int(np.exp(random.uniform(2.2, 4.6)))
        for y in range(height, _TILE, height + 3):
            words = "".join(random.choice(_LETTERS, 1 + 160 // height))
            where, weight = (int(random.integers(16)), y), 1 + height // 12
            cv2.putText(tile, words, where, cv2.FONT_HERSHEY_SIMPLEX, height / 28, ink, weight)
        return tile

    def _rings(self) -> Array:
        tile, centre = self._plain(), tuple(self._random.integers(54, 74, 2).tolist())
        for radius in np.sort(self._random.integers(5, 64, self._random.integers(1, 5)))[::-1]:
            cv2.circle(tile, centre, int(radius), self.colour(), cv2.FILLED, cv2.LINE_AA)
        return tile

    def _spots(self) -> Array:
        """Blobs within blobs, such as buttons, lamps and logos."""
        random, tile = self._random, self._plain()
        for _ in range(random.integers(1, 4)):
            centre, sides = random.uniform(30, 98, 2), random.uniform(40, 110, 2)
            for _ in range(random.integers(2, 5)):
                blob = (
                    tuple(centre + random.normal(0, sides / 12)),
                    tuple(sides),
                    random.uniform(0, 180),
                )
                cv2.ellipse(tile, blob, self.colour(), cv2.FILLED, cv2.LINE_AA)
                sides *= random.uniform(0.4, 0.8, 2)
        return tile

    def _shapes(self) -> Array:
        tile = self._plain()
        for _ in range(self._random.integers(12)):
            self._draw(tile, self._random.uniform(10, 90))
        return tile


def blend(canvas: Array, layer: Array) -> None:
    """Puts BGRA, whose colours are already multiplied by its alpha, on BGR of its size."""
    clear = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2BGR)
    behind = cv2.multiply(canvas, clear, scale=1 / 255)
    canvas[:] = cv2.add(behind, cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR))
