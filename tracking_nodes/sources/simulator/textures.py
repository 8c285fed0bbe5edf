"""Procedural pictures for the scenes' surfaces, as float BGR from 0 to 255."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

SIZE = 512

Colour = tuple[int, int, int]


class TexturePainter:
    """Each method makes one new texture. The same seed paints the same scene."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def plain(self, colour: Colour, roughness: float = 0.04) -> Array:
        return self._grain(roughness, 96, 96) * self._grain(roughness, 12, 12) * colour

    def wood(self, colour: Colour) -> Array:
        return self._grain(0.07, 4, 128) * self._grain(0.05, 6, 16) * colour

    def planks(self) -> Array:
        texture = self.wood((105, 150, 195))
        for top in range(0, SIZE, 32):
            strip = texture[top : top + 32]
            for left in range(0, SIZE, 128):
                strip[:, left : left + 128] *= self._random.uniform(0.8, 1.12)
                strip[:, left] *= 0.55
            strip[0] *= 0.55
            strip[:] = np.roll(strip, self._random.integers(SIZE), axis=1)
        return texture

    def bricks(self) -> Array:
        texture = self.plain((190, 200, 205))
        for row, top in enumerate(range(0, SIZE, 32)):
            strip = texture[top : top + 32]
            for left in range(0, SIZE, 64):
                shade = self._random.uniform(0.7, 1.15) * np.array([0.40, 0.50, 0.82])
                strip[3:, left + 3 : left + 64] *= shade
            strip[:] = np.roll(strip, 32 * (row % 2), axis=1)
        return texture

    def rug(self) -> Array:
        texture = np.full((SIZE, SIZE, 3), (50, 45, 140), np.uint8)
        for inset, colour in ((10, (170, 200, 215)), (34, (90, 60, 40)), (58, (170, 200, 215))):
            cv2.rectangle(texture, (inset, inset), (SIZE - inset, SIZE - inset), colour, 9)
        for x in range(106, 420, 60):
            for y in range(106, 420, 60):
                for reach in (24, 12):
                    corners = np.array([(-1, 0), (0, -1), (1, 0), (0, 1)]) * reach + (x, y)
                    cv2.fillConvexPoly(texture, corners.astype(np.int32), self._colour())
        return texture * self._grain(0.06, 200, 200)

    def books(self) -> Array:
        texture = np.full((SIZE, SIZE, 3), (25, 30, 40), np.uint8)
        for shelf in range(102, SIZE, 102):
            left = 10
            while left < SIZE - 20:
                right = left + int(self._random.integers(9, 22))
                top = shelf - int(self._random.integers(58, 88))
                if self._random.random() < 0.92:
                    texture[top:shelf, left : right - 1] = self._colour()
                    texture[top + 10 : top + 20, left + 2 : right - 3] = (200, 215, 220)
                left = right
            texture[shelf - 6 : shelf + 4] = (70, 105, 145)
        cv2.rectangle(texture, (0, 0), (SIZE, SIZE), (70, 105, 145), 18)
        return texture * self._grain(0.03, 100, 100)

    def painting(self) -> Array:
        texture = np.full((SIZE, SIZE, 3), (215, 228, 235), np.uint8)
        for _ in range(22):
            x, y, w, h = self._random.integers((40, 40, 25, 25), (430, 430, 150, 150)).tolist()
            if self._random.random() < 0.4:
                cv2.circle(texture, (x, y), w // 2, self._colour(), cv2.FILLED)
            else:
                cv2.rectangle(texture, (x, y), (x + w, y + h), self._colour(), cv2.FILLED)
        cv2.rectangle(texture, (0, 0), (SIZE, SIZE), (240, 240, 240), 80)
        cv2.rectangle(texture, (0, 0), (SIZE, SIZE), (30, 35, 45), 28)
        return texture.astype(np.float32)

    def window(self) -> Array:
        sky = np.linspace((330, 260, 190), (320, 305, 290), SIZE)
        texture = np.repeat(sky[:, None], SIZE, axis=1)
        for left in range(0, SIZE, 64):
            top = int(self._random.integers(230, 380))
            texture[top:, left : left + 58] = self._random.uniform(140, 230)
            for y in range(top + 10, SIZE, 26):
                for x in range(left + 8, left + 50, 16):
                    texture[y : y + 13, x : x + 9] *= self._random.uniform(0.5, 0.8)
        for at in (0, SIZE // 2 - 8, SIZE - 16):
            texture[at : at + 16] = texture[:, at : at + 16] = 250
        return texture

    def panels(self, colour: Colour, rows: int, columns: int) -> Array:
        """A door, or the front of a cupboard."""
        texture = self.wood(colour).transpose(1, 0, 2).copy()
        height, width = SIZE // rows, SIZE // columns
        for top in range(0, SIZE - rows, height):
            for left in range(0, SIZE - columns, width):
                corners = (left + 14, top + 14), (left + width - 14, top + height - 14)
                cv2.rectangle(texture, *corners, [0.55 * value for value in colour], 5)
                cv2.circle(texture, (left + width - 36, top + height // 2), 8, (50, 50, 50), -1)
        return texture

    def cart(self) -> Array:
        texture = np.full((SIZE, SIZE, 3), (30, 160, 245), np.uint8)
        for x in range(-80, SIZE, 96):
            cv2.line(texture, (x, SIZE), (x + 90, SIZE - 90), (30, 30, 30), 32)
        texture[400:425] = 30
        cv2.rectangle(texture, (60, 50), (452, 230), (60, 45, 35), cv2.FILLED)
        for x in (170, 342):
            cv2.circle(texture, (x, 140), 50, (250, 240, 200), cv2.FILLED)
            cv2.circle(texture, (x, 140), 20, (60, 45, 35), cv2.FILLED)
        for y in (280, 320, 360):
            cv2.line(texture, (150, y), (362, y), (245, 245, 245), 16)
        return texture.astype(np.float32)

    def stripes(self) -> Array:
        colours = np.array([(60, 60, 220), (240, 240, 240), (200, 120, 40), (240, 240, 240)])
        return np.tile(colours[np.arange(SIZE) // 64 % 4], (SIZE, 1, 1))

    def poster(self) -> Array:
        texture = np.full((SIZE, SIZE, 3), self._colour(), np.uint8) // 3 + 160
        for _ in range(26):
            corners = self._random.integers(50, SIZE - 50, 2) + self._random.integers(
                -75, 75, (4, 2)
            )
            cv2.fillConvexPoly(texture, cv2.convexHull(corners.astype(np.int32)), self._colour())
        for top in self._random.choice(range(70, SIZE, 60), 3, replace=False).tolist():
            self._write(texture, (int(self._random.integers(20, 160)), top), 9, 1.6)
        cv2.rectangle(texture, (0, 0), (SIZE, SIZE), self._colour(), 20)
        return texture

    def notices(self) -> Array:
        texture = self.plain((90, 135, 175), 0.08).clip(0, 255).astype(np.uint8)
        for _ in range(13):
            x, y, w, h = self._random.integers((15, 15, 80, 80), (390, 380, 130, 150)).tolist()
            sheet = texture[y : y + h, x : x + w]
            sheet[:] = np.array(self._colour()) // 3 + 175
            sheet[8 : h // 3, 8 : int(self._random.integers(25, w - 8))] = self._colour()
            for line in range(h // 3 + 22, h - 6, 24):
                self._write(sheet, (6, line), int(self._random.integers(3, 7)), 0.7)
        cv2.rectangle(texture, (0, 0), (SIZE, SIZE), (60, 60, 60), 16)
        return texture

    def ceiling(self) -> Array:
        texture = self.plain((235, 240, 240), 0.015)
        for at in range(0, SIZE, 128):
            texture[at + 62 : at + 66] = texture[:, at + 62 : at + 66] = 170
        return texture

    def patchwork(self, count: int) -> Array:
        patches = np.array([[self._colour() for _ in range(count)] for _ in range(count)], np.uint8)
        return cv2.resize(patches, (SIZE, SIZE), interpolation=cv2.INTER_NEAREST)

    def _write(self, texture: Array, at: tuple[int, int], letters: int, scale: float) -> None:
        word = "".join(map(chr, self._random.integers(ord("A"), ord("Z") + 1, letters)))
        cv2.putText(
            texture, word, at, cv2.FONT_HERSHEY_SIMPLEX, scale, (35, 30, 30), round(3 * scale)
        )

    def _grain(self, strength: float, across: int, down: int) -> Array:
        noise = self._random.normal(1, strength, (down, across))
        return cv2.resize(noise, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)[..., None]

    def _colour(self) -> list[int]:
        hsv = self._random.integers((0, 70, 90), (180, 210, 230)).astype(np.uint8)
        return cv2.cvtColor(hsv[None, None], cv2.COLOR_HSV2BGR)[0, 0].tolist()
