"""Grey pictures full of corners, and other views of them."""

import cv2
import numpy as np

SIZE = (480, 360)


def clutter(seed):
    random = np.random.RandomState(seed)
    picture = np.full(SIZE[::-1], 128, np.uint8)
    for _ in range(500):
        corners = random.randint(0, SIZE) + random.randint(-30, 30, (3, 2))
        cv2.fillConvexPoly(picture, corners.astype(np.int32), int(random.randint(20, 235)))
    return picture


def moved(picture, degrees=0.0, zoom=1.0):
    """The new view, and a function that takes pixels there."""
    matrix = cv2.getRotationMatrix2D((230, 170), degrees, zoom)
    view = cv2.warpAffine(picture, matrix, SIZE, borderValue=128)
    return view, lambda pixels: pixels @ matrix[:, :2].T + matrix[:, 2]


def noisy(picture, sigma):
    noise = np.random.RandomState(0).normal(0, sigma, picture.shape)
    return np.rint(picture + noise).clip(0, 255).astype(np.uint8)
