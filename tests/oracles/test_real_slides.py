"""A scanner's file, and QuPath's."""

import json

import numpy as np
from helpers import TESTS, read_rows, run


def test_a_slide_and_its_pyramid_give_the_same_regions(outside, tmp_path):
    run("pathvg", "synth", "--output_dir", tmp_path / "data", "--train_images", 4, "--test_images", 1)
    place = ["--data_root", tmp_path / "data", "--output_dir", tmp_path / "run"]
    run("pathvg", "train", "--config", TESTS / "support/tiny.json", "--model", "dense", "--aug_window", 0.5, *place)
    question = ["--checkpoint", tmp_path / "run/checkpoint_best.safetensors", "--text", "Gland", "--min_score", 0]
    run("pathvg", "search", *question, "--tile_size", 100, "--slide", outside / "data/slides", "--output_dir", tmp_path)
    plain, pyramid = (json.loads(file.read_text()) for file in tmp_path.glob("cmu*/regions.json"))
    assert plain["mpp"] == 0.499
    assert plain["regions"] == pyramid["regions"] != []


def test_a_qupath_export_becomes_rows(outside, tmp_path):
    export = outside / "data/slides/qupath05.geojson"
    shapes = [feature["geometry"] for feature in json.loads(export.read_text())["features"]]
    rings = [np.array(shape["coordinates"][0]) for shape in shapes if shape["type"] == "Polygon"]
    width, height = np.concatenate(rings).max(0).astype(int) + 1
    size = ["--slide_width", width, "--slide_height", height]
    run("pathvg", "synth", "--slide", tmp_path / "a.tif", *size, "--tissue_share", 0)
    run("pathvg", "import", "--slide", tmp_path / "a.tif", "--annotations", export, "--output_dir", tmp_path)
    microns = {round((row["bbox"][2] - row["bbox"][0]) * row["mpp"], 3) for row in read_rows(tmp_path / "train.jsonl")}
    assert microns >= {round(np.ptp(ring[:, 0]) * 0.5, 3) for ring in rings}
