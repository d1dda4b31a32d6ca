"""Scores, intervals and the data check on RefPath's test rows, against NumPy."""

import json
import subprocess

import numpy as np
import pytest
from helpers import read_rows, run


def row_values(predicted, truth):
    """What each row adds to each figure."""
    shared = (np.minimum(predicted[:, 2:], truth[:, 2:]) - np.maximum(predicted[:, :2], truth[:, :2])).clip(0).prod(1)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(1) for boxes in (predicted, truth)]
    iou = shared / (sum(areas) - shared)
    return {"Acc@0.50": 1.0 * (iou > 0.5), "Acc@0.70": 1.0 * (iou > 0.7), "Mean_iou": iou}


def interval(values, images, random):
    units = np.unique(images, return_inverse=True)[1]
    draws = random.integers(units.max() + 1, size=(20_000, units.max() + 1))
    return np.percentile(np.bincount(units, values)[draws].sum(1) / np.bincount(units)[draws].sum(1), [2.5, 97.5])


def test_scores_intervals_and_differences(outside, tmp_path):
    rows = read_rows(outside / "data/refpath/testB.jsonl")
    images = [row["image"] for row in rows]
    truth = np.array([row["bbox"] for row in rows], dtype=float).clip(0, 2048)
    random = np.random.default_rng(0)
    values = []
    for name, spread in [("own", 0.15), ("other", 0.25)]:
        boxes = truth + np.tile(random.normal(0, spread, (len(rows), 2)) * (truth[:, 2:] - truth[:, :2]), 2)
        (tmp_path / name).write_text("".join(json.dumps({"pred_box": box}) + "\n" for box in boxes.tolist()))
        values.append(row_values(boxes, truth))
    files = ["--predictions", tmp_path / "own", "--compare", tmp_path / "other", "--output_dir", tmp_path]
    run("pathvg", "eval", *files, "--data_root", outside / "data/refpath", "--test_split", "testB")
    results = json.loads((tmp_path / "eval_results.json").read_text())
    for key, own in values[0].items():
        gain, comparison = own - values[1][key], results["comparison"]["testB"][key]
        assert results["splits"]["testB"][key] == pytest.approx(own.mean(), abs=1e-9)
        assert comparison["difference"] == pytest.approx(gain.mean(), abs=1e-9)
        for ours, of_rows in [(results["intervals"]["testB"][key], own), (comparison["interval"], gain)]:
            theirs = interval(of_rows, images, random)
            assert ours == pytest.approx(theirs, abs=0.04 * (theirs[1] - theirs[0]))  # Other draws, so not exactly.


def test_check_finds_the_ceiling_without_images(outside):
    command = ["pathvg", "check", "--data_root", outside / "data/refpath", "--json"]
    facts = json.loads(subprocess.run(command, capture_output=True).stdout)["splits"]["testB"]
    assert (facts["ambiguous_groups"], round(100 * facts["ceiling"], 2)) == (171, 88.57)
    assert len(facts["findings"]["missing_images"]) == 1511
