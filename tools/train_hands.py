"""Trains the built-in hand detector. It wants a GPU with 48 GB, many cores, and the train extra."""

import argparse
from pathlib import Path

import torch

from tracking_nodes.training.hands.network import HandNet, to_onnx
from tracking_nodes.training.hands.trainer import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the ONNX file; a checkpoint is written beside it")
    parser.add_argument("--minutes", type=float, default=9.0)
    parser.add_argument("--resume", type=Path, metavar="CHECKPOINT")
    options = parser.parse_args()
    network = HandNet()
    if options.resume:
        network.load_state_dict(torch.load(options.resume, "cpu"))
    train(network, 60 * options.minutes, print)
    torch.save(network.state_dict(), options.out.with_suffix(".pt"))
    options.out.write_bytes(to_onnx(network))


if __name__ == "__main__":
    main()
