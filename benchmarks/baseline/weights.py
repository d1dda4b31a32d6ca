"""The generated weights that tests/grounding/models/reference/README.md describes."""

import csv
import math
from pathlib import Path

import numpy as np
import torch

REFERENCE = Path(__file__).parents[2] / "tests/grounding/models/reference"


def generated(name: str, shape: list[int]) -> torch.Tensor:
    """Float64 values in [-1, 1) that depend only on the name."""
    seed = 0xCBF29CE484222325
    for byte in name.encode():
        seed = (seed ^ byte) * 0x100000001B3 % 2**64
    z = np.uint64(seed) + np.arange(1, math.prod(shape) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return torch.from_numpy(((z ^ (z >> 31)) >> 40) / 2**23 - 1).reshape(shape)


def generated_weights() -> dict[str, torch.Tensor]:
    """Under the names of a released checkpoint, which holds BERT twice."""
    weights = {}
    with open(REFERENCE / "tensors.tsv") as table:
        for name, shape, center, spread in list(csv.reader(table, delimiter="\t"))[1:]:
            sides = [int(side) for side in shape.split("x") if side]
            weights[name] = (float(center) + float(spread) * generated(name, sides)).float()
            if name.startswith("bert."):
                weights["textmodel." + name] = weights[name]
    return weights
