"""REG's real reports, and feature files as TRIDENT, CLAM and STAMP write them with h5py."""

import json

import h5py
import numpy as np
import pytest
from helpers import run


def test_real_reports_print_back_from_their_slots(outside):
    reports = outside / "data/reports/reg2025-train.json"
    scores = json.loads(run("pathvg", "score", "--reports", reports, "--predictions", reports, "--json").stdout)
    assert scores["count"] == 8494
    assert scores["kept_whole"] <= 0.01 * scores["count"]
    assert scores["slots"]["organ"]["count"] == 8493
    volumes = sum("tumor volume" in row["report"] for row in json.loads(reports.read_text()))
    assert scores["slots"]["tumor volume"]["count"] == volumes


@pytest.mark.parametrize("tool", ["TRIDENT", "CLAM", "STAMP"])
def test_other_tools_features_are_learnt_from(tool, tmp_path):
    draw = np.random.default_rng(0)
    folder = tmp_path / "job" / ("features_uni_v2" if tool == "TRIDENT" else "h5_files")
    folder.mkdir(parents=True)
    corners = 512 * np.stack(np.divmod(np.arange(40), 8), 1)
    for slide in range(40):
        features = draw.normal(size=(40, 32))
        features[slide] += 6 * (slide % 2)
        with h5py.File(folder / f"case.{slide}.h5", "w") as file:
            file.create_dataset("feats" if tool == "STAMP" else "features", data=features, dtype="f2", chunks=(1, 32))
            coords = file.create_dataset("coords", data=corners)
            if tool == "TRIDENT":
                coords.attrs.update(patch_size=256, level0_magnification=40, target_magnification=20)
            if tool == "STAMP":
                file.attrs.update(unit="um", tile_size_um=512, extractor="uni2")
    if tool == "TRIDENT":
        (tmp_path / "job/patches").mkdir()
        with h5py.File(tmp_path / "job/patches/case.0_patches.h5", "w") as file:
            file["coords"] = corners
    labels = {f"case.{slide}": ["normal", "tumour"][slide % 2] for slide in range(40)}
    (tmp_path / "labels.csv").write_text("slide_id,label\n" + "".join(f"{k},{v}\n" for k, v in labels.items()))
    job = ["--features", tmp_path / "job"]
    run("pathvg", "report", "train", "--reports", tmp_path / "labels.csv", *job, "--output_dir", tmp_path / "model")
    out = run("pathvg", "report", "write", "--checkpoint", tmp_path / "model", *job, "--output_dir", tmp_path, "--json")
    slides = {slide["id"]: slide for slide in json.loads(out.stdout)["slides"]}
    assert {name: slide["report"] for name, slide in slides.items()} == labels
    assert slides["case.9"]["findings"][0]["evidence"][0]["box"] == [512, 512, 1024, 1024]
    assert (tmp_path / "evidence/case.9.geojson").exists() == (tool != "STAMP")
