"""Files that PyTorch and the released code write or read."""

import argparse
import collections
import csv

import numpy as np
import pytest
import torch
from helpers import TESTS, read_rows, run


def generated(name, count):
    seed = 0xCBF29CE484222325
    for byte in name.encode():
        seed = (seed ^ byte) * 0x100000001B3 % 2**64
    z = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> 31)) >> 40) / 2**23 - 1


def released_checkpoint():
    weights = collections.OrderedDict()
    with open(TESTS / "models/reference/tensors.tsv") as table:
        for name, shape, center, spread in list(csv.reader(table, delimiter="\t"))[1:]:
            sides = [int(side) for side in shape.split("x") if side]
            values = float(center) + float(spread) * generated(name, int(np.prod(sides)))
            weights[name] = torch.from_numpy(values).float().reshape(sides)
            if name.startswith("bert."):
                weights["textmodel." + name] = weights[name]
    return {"model": weights, "epoch": 89, "args": argparse.Namespace(lr=1e-4, config="a.py")}


@pytest.mark.parametrize("zipped", [True, False])
def test_released_checkpoint_gives_the_released_boxes(zipped, outside, tmp_path):
    torch.save(released_checkpoint(), tmp_path / "x.pth", _use_new_zipfile_serialization=zipped)
    split = outside / "reference/transcp_predictions.jsonl"
    run("pathvg", "eval", "--resume", tmp_path / "x.pth", "--data_root", outside, "--test_split", split)
    ours = [row["pred_box"] for row in read_rows(tmp_path / "eval_results/predictions_transcp_predictions.jsonl")]
    errors = sorted(np.abs(np.array(ours) - [row["expected_box"] for row in read_rows(split)]).max(axis=1))
    print("pixels off:", errors)
    (tmp_path / "x.pth").unlink()
    assert errors[3] < 1 and errors[4] < 6


@pytest.mark.parametrize(("split", "rows"), [("testA", 1342), ("testB", 1706)])
def test_conversion_and_the_knowledge_join(split, rows, outside, tmp_path):
    folder, output = outside / "data/refpath", tmp_path / "a.pth"
    convert = [
        "jsonl2pth",
        "--input_jsonl",
        folder / f"{split}.jsonl",
        "--output_pth",
        output,
        "--image_base",
        "images",
    ]
    run(*convert)
    assert torch.load(output, weights_only=True) == torch.load(folder / f"converted_{split}.pth", weights_only=True)

    authors = folder / f"authors/refpath_{split}.pth"
    assert f"for {rows} of {rows} rows" in run(*convert, "--knowledge_from", authors).stdout
    sentences = [{text for row in torch.load(file, weights_only=True) for text in row[5]} for file in (output, authors)]
    assert sentences[0] == sentences[1]
