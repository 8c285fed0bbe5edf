"""A detector that someone else trained and exported to ONNX, and what it finds in one image."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.class_names import COCO, labels_for
from tracking_nodes.core.detection.decoding import Candidates, suppress
from tracking_nodes.core.detection.layouts import Probe, recognise
from tracking_nodes.core.detection.model_config import ModelConfig
from tracking_nodes.core.detection.preprocessing import BYTES, Size, size_for
from tracking_nodes.core.detection.pretrained_network import Outputs, PretrainedNetwork
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.core.vision.onnx_session import gpu_providers, open_session

_MOST_BOXES = 300
"""In one image, as in Ultralytics' and RT-DETR's own output."""
_NO_GPU = "this ONNX Runtime has no GPU support; install onnxruntime-gpu in place of onnxruntime"
_BROKEN_GPU = "the model does not run on ONNX Runtime's GPU; check the driver and its libraries"


class PretrainedModel:
    """Raises DataError for a graph that is no detector of a known layout."""

    def __init__(self, graph: Path, session: Any, config: ModelConfig) -> None:
        self._graph = graph
        self._config = config = config.with_metadata(session.get_modelmeta().custom_metadata_map)
        self._gpu_failed = False
        self.network = network = PretrainedNetwork(session)
        self.size = network.size or config.size
        """The one size of its input. None if it takes any."""
        with np.errstate(all="ignore"):
            self.layout = layout = recognise(self._probe())
        if layout.square and not self.size:
            self.size = config.resolution, config.resolution
        if config.classes and layout.classes not in (0, config.classes):
            raise DataError(f"it scores {layout.classes} classes, but names {config.classes}")
        self._names = labels_for(layout.classes or config.classes or len(COCO), config.names)
        self.labels = tuple(dict.fromkeys(filter(None, self._names)))
        normalisation = config.normalisation or layout.preprocessing.normalisation
        self._preprocessing = replace(
            layout.preprocessing, normalisation=BYTES if network.takes_bytes else normalisation
        )

    @property
    def description(self) -> str:
        size = "{}x{}".format(*self.size) if self.size else "any size"
        origin = "named by the model" if self._config.names else "numbered, as it names none"
        if not self._config.names and self.labels == COCO:
            origin = "taken to be COCO's"
        return (
            f"{self._graph.name} is {self.layout.name}, {size}, {self._preprocessing.fit.value}; "
            f"{len(self.labels)} classes, {origin}; on {self.network.device}"
        )

    def place(self, device: str, threads: int) -> None:
        """Moves it to a GPU on which it runs, if `device` allows, or else to so many threads."""
        providers = gpu_providers() if device != "cpu" else []
        for provider in providers:
            try:
                network = PretrainedNetwork(open_session(self._graph, threads, provider))
                _run_empty(network, self._size_for((4, 3), 0))
            except DataError:
                continue
            # ONNX Runtime falls back to the CPU by itself when a library is missing.
            if network.device != "CPU":
                self.network = network
                return
        if device == "gpu":
            raise ParameterError(f"device is gpu, but {_BROKEN_GPU if providers else _NO_GPU}")
        self._gpu_failed = bool(providers)
        if threads > 1:
            self.network = PretrainedNetwork(open_session(self._graph, threads))

    def detect(
        self, pixels: Array, min_score: float = 0, resolution: int = 0, wanted: Collection[str] = ()
    ) -> tuple[Detection, ...]:
        """Best first, and cut to the image. 0 is the model's own value, and no labels are all."""
        height, width = pixels.shape[:2]
        size = self._size_for((width, height), resolution)
        image = self._preprocessing.apply(pixels, size)
        outputs = self.network.run(image.values)
        with np.errstate(all="ignore"):
            found = self.layout.decode(outputs, size)
        found = self._best(found, min_score or self.layout.min_score, wanted)
        corners = (found.corners.reshape(-1, 2, 2) - image.offset) / image.scale
        corners = corners.clip(0, (width, height)).reshape(-1, 4)
        rows = zip(corners.tolist(), found.scores.tolist(), found.classes.tolist(), strict=True)
        return tuple(
            Detection(Box(left, top, right - left, bottom - top), score, self._label(index))
            for (left, top, right, bottom), score, index in rows
            if right > left and bottom > top
        )[:_MOST_BOXES]

    def diagnostics(self, resolution: int) -> list[Diagnostic]:
        found = []
        if self._gpu_failed:
            found.append(Diagnostic(Level.WARN, "device", f"on the CPU: {_BROKEN_GPU}"))
        if self.size and resolution not in (0, self.size[0]):
            text = "resolution has no effect: the model takes only {}x{}".format(*self.size)
            found.append(Diagnostic(Level.WARN, "resolution", text))
        return found

    def _best(self, found: Candidates, min_score: float, wanted: Collection[str]) -> Candidates:
        found = found.select(found.scores >= min_score)
        found = found.select(np.isfinite(np.column_stack(found)).all(1) & (found.classes >= 0))
        found = found._replace(scores=found.scores.clip(max=1), classes=found.classes.astype(int))
        labels = {index: self._label(index) for index in set(found.classes.tolist())}
        kept = [index for index, label in labels.items() if label in (wanted or self.labels)]
        if not wanted:
            kept += [index for index in labels if index >= len(self._names)]
        found = found.select(np.isin(found.classes, kept))
        found = found.select(np.argsort(-found.scores, kind="stable"))
        return suppress(found) if self.layout.needs_nms else found

    def _label(self, index: int) -> str:
        return self._names[index] if index < len(self._names) else str(index)

    def _size_for(self, image: Size, resolution: int) -> Size:
        config = self._config
        return self.size or size_for(resolution or config.resolution, image, config.stride)

    def _probe(self) -> Probe:
        """A graph may state dynamic axes, and yet run only at the square that it was traced at."""
        size = self._size_for((4, 3), 0)
        try:
            outputs = _run_empty(self.network, size)
        except DataError:
            if self.size:
                raise
            size = self.size = self._config.resolution, self._config.resolution
            outputs = _run_empty(self.network, size)
        return Probe(outputs, size, self.network.side_inputs, self._config)


def _run_empty(network: PretrainedNetwork, size: Size) -> Outputs:
    """On an even image, whose value is in range under every normalisation."""
    return network.run(np.full((size[1], size[0], 3), 0.5, np.float32))
