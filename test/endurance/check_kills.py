"""Nodes are killed in mid-stream, and a driver that has no Fast DDS profile loses no frame."""

import random
import sys
from pathlib import Path

import numpy as np
from support import suite

from tracking_nodes.core.stream.readings import Image
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.fields import read_header
from tracking_nodes.ros.build import message_class

KILLS = 120


def test_another_subscriber_gets_every_frame(graph):
    graph.start("driver", [sys.executable, str(Path(suite.__file__).with_name("driver.py"))])
    stamps, moment = [], random.Random(0)
    kind = message_class(message_type(Image))
    graph.node.create_subscription(kind, "image", lambda m: stamps.append(read_header(m)[0]), 100)
    graph.until(lambda: stamps)
    for kill in range(KILLS):
        name = f"victim{kill}"
        victim = graph.start_probe("-r", f"__node:={name}")
        graph.status(name, lambda status: int(status.values["image.received"]) > 3, 20)
        graph.idle(moment.uniform(0, 1 / 30))
        victim.kill()
        victim.wait()
    before = len(stamps)
    graph.until(lambda: len(stamps) > before + 30, 10)
    numbers = np.rint(np.array(stamps) * 30 / 1e9)
    lost = int(numbers[-1] - numbers[0] + 1 - len(stamps))
    print(f"{lost} of {len(stamps) + lost} frames lost in {KILLS} kills")
    assert not lost
