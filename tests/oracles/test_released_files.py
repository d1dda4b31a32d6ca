"""Files that PyTorch and the released code write or read."""

import argparse
import collections

import numpy as np
import pytest
import torch
import torchvision
from baseline.weights import generated_weights
from helpers import TESTS, read_rows, run
from safetensors.torch import load_file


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


def test_an_export_has_the_released_names_shapes_and_values(tmp_path):
    torch.save(released_checkpoint(), tmp_path / "x.pth")
    run("pathvg", "export", "--checkpoint", tmp_path / "x.pth", "--output", tmp_path / "x.safetensors")
    run("pathvg", "export", "--checkpoint", tmp_path / "x.safetensors", "--output", tmp_path / "y.pth")
    ours, theirs = torch.load(tmp_path / "y.pth", weights_only=True)["model"], generated_weights()
    assert {name: value.shape for name, value in ours.items()} == {name: value.shape for name, value in theirs.items()}
    unused = ("pooler", "_query_embed")
    assert [name for name in theirs if not ours[name].equal(theirs[name]) and not any(map(name.count, unused))] == []
    for file in tmp_path.iterdir():
        file.unlink()


def test_a_refcoco_split_and_a_text_only_checkpoint(outside, tmp_path):
    checkpoint = released_checkpoint() | {"args": argparse.Namespace(dataset="unc", max_query_len=20)}
    torch.save(checkpoint, tmp_path / "x.pth", _use_new_zipfile_serialization=False)
    image = outside / read_rows(outside / "reference/transcp_predictions.jsonl")[0]["image"]
    rows = [(image.name, "1.pth", [10.5, 20, 30, 40], "left cell", [("r1", ["cell"]), ("r2", ["none"])])]
    (tmp_path / "unc").mkdir()
    torch.save(rows, tmp_path / "unc/unc_testA.pth", _use_new_zipfile_serialization=False)
    data = ["--dataset", "unc", "--split_root", tmp_path, "--image_base", image.parent, "--test_split", "testA"]

    def predicted(*flags):
        run("pathvg", "eval", "--resume", tmp_path / "x.pth", *data, *flags)
        return read_rows(tmp_path / "eval_results/predictions_testA.jsonl")[0]

    assert predicted()["bbox"] == [10.5, 20, 40.5, 60]
    assert predicted() == predicted("--knowledge_segments", 0, "--max_query_len", 20)
    assert predicted() != predicted("--knowledge_segments", 3)
    (tmp_path / "x.pth").unlink()


def test_torchvisions_weights_in_the_older_format(tmp_path):
    weights = torchvision.models.resnet18().state_dict()
    torch.save(weights, tmp_path / "resnet.pth", _use_new_zipfile_serialization=False)
    run("pathvg", "synth", "--output_dir", tmp_path / "data", "--train_images", 4, "--test_images", 1)
    model = ["--backbone", "resnet18", "--backbone_width", 64, "--load_weights_path", tmp_path / "resnet.pth"]
    place = ["--data_root", tmp_path / "data", "--output_dir", tmp_path / "run"]
    run("pathvg", "train", "--config", TESTS / "support/tiny.json", *model, *place, "--lr_backbone", 0)
    ours = load_file(tmp_path / "run/checkpoint_best.safetensors")
    assert ours["model.visual.backbone.layer4.0.shortcut.weight"].equal(weights["layer4.0.downsample.0.weight"])
