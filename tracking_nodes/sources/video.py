"""A video file, as images stamped with their own presentation times."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.limits import check_image
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.sources.source import Entry, Source, Topic, ready

VIDEO_SUFFIXES = (
    *(".avi", ".flv", ".gif", ".h264", ".h265", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"),
)
TOPIC = "/image"
FRAME = "camera_optical_frame"


class Video(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path), "video")
        self._path = path
        if any("\udc80" <= letter <= "\udcff" for letter in str(path.resolve())):
            # OpenCV would crash.
            raise FileError(f"the path {str(path.resolve())!a} is not UTF-8; rename it")
        capture = self._open()
        rate, count = capture.get(cv2.CAP_PROP_FPS), int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        width, height = map(capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        try:
            check_image(int(width), int(height), f"video {path}")
        except DataError as error:
            raise FileError(str(error)) from None
        if not capture.grab():
            raise FileError(f"{path} holds no frame that OpenCV can decode; is it a whole video?")
        if count <= 0:
            count = 1 + sum(1 for _ in iter(capture.grab, False))
        self._period = round(SECOND / (rate if 0 < rate < 1e4 else 30))
        self.topics = {TOPIC: Topic(TOPIC, IMAGE, count, Image)}
        self.end = (count - 1) * self._period

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        if TOPIC not in topics:
            return
        topic, capture = self.topics[TOPIC], self._open()
        count, stamp, quarter_turns = 0, -self._period, _take_over_turning(capture)
        while capture.grab():
            # Phones vary their frame rate, so the file's times come before its nominal rate.
            shown = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
            stamp = shown if shown > stamp else stamp + self._period
            count += 1
            if stamp >= start:
                found, pixels = capture.retrieve()
                if found:
                    pixels = np.ascontiguousarray(np.rot90(pixels, -quarter_turns))
                    yield Entry(topic, stamp, ready(Image(stamp, FRAME, pixels)))
        if count < topic.count and stamp < self.end - 2 * self._period:
            self.note(f"{self._path.name} is cut short: {count} of {topic.count} frames are there")

    def _open(self) -> cv2.VideoCapture:
        # Failures are reported here, in one line.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        # Decoder threads would run on during a node's step and be counted as its CPU time.
        threads = [cv2.CAP_PROP_N_THREADS, 1] if hasattr(cv2, "CAP_PROP_N_THREADS") else []
        return cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_FFMPEG, threads)


def _take_over_turning(capture: cv2.VideoCapture) -> int:
    """The clockwise quarter turns that a phone's metadata asks for.

    OpenCV cannot be left to make them: 4.6 turns the wrong way, and 4.11 not at all.
    """
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
    turns = round(capture.get(cv2.CAP_PROP_ORIENTATION_META) / 90)
    return -turns if cv2.__version__.startswith("4.6.") else turns
