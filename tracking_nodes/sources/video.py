"""A video file, as images stamped with their own presentation times."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

import cv2

from tracking_nodes.core.errors import FileError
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
        count, stamp = 0, -self._period
        while capture.grab():
            # Phones vary their frame rate, so the file's times come before its nominal rate.
            shown = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
            stamp = shown if shown > stamp else stamp + self._period
            count += 1
            if stamp >= start:
                found, pixels = capture.retrieve()
                if found:
                    yield Entry(topic, stamp, ready(Image(stamp, FRAME, pixels)))
        if count < topic.count and stamp < self.end - 2 * self._period:
            self.note(f"{self._path.name} is cut short: {count} of {topic.count} frames are there")

    def _open(self) -> cv2.VideoCapture:
        # Failures are reported here, in one line.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        # Decoder threads would run on during a node's step and be counted as its CPU time.
        threads = [cv2.CAP_PROP_N_THREADS, 1] if hasattr(cv2, "CAP_PROP_N_THREADS") else []
        return cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_FFMPEG, threads)
