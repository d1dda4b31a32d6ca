"""Files that PyTorch and the released code write or read."""

import argparse
import collections

import numpy as np
import pytest
import torch
from baseline.weights import generated_weights
from helpers import read_rows, run


def released_checkpoint():
    weights = collections.OrderedDict(generated_weights())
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
