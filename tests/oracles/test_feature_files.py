"""Feature files: ours as h5py and TRIDENT's arithmetic read them, and other tools' as h5py writes them."""

import json

import h5py
import numpy as np
import pytest
import torch
from baseline.tiles import Tiles
from helpers import run
from safetensors.numpy import load_file
from transformers import AutoModel

DINOV2 = "facebook/dinov2-small"


def embed(slide, folder, *flags):
    run("pathvg", "embed", "--encoder", DINOV2, "--slide", slide, "--output_dir", folder, "--precision", "fp32", *flags)
    return h5py.File(folder / f"{slide.stem}.h5")


@torch.no_grad()
def test_a_real_slide_gives_what_transformers_gives(outside, tmp_path):
    slide = outside / "data/slides/cmu-1-small-region.svs"
    with embed(slide, tmp_path, "--tile_size", 224, "--pooling", "class+mean") as file:
        corners, ours = file["coords"][:], file["features"][:]
    # These include tiles that reach past the slide's lower edge.
    some = [*range(0, len(corners), 9), -1]
    tiles = Tiles(slide, corners[some].tolist(), 224, DINOV2)
    tokens = AutoModel.from_pretrained(DINOV2).eval()(torch.stack([tiles[i] for i in range(len(some))]))[0]
    theirs = torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1).numpy()
    assert np.abs(ours[some] - theirs).max() < 1e-4 * np.abs(theirs).max()


@pytest.mark.parametrize(("flags", "side"), [(["--magnification", 5], 1024), (["--tile_size", 1024], 1024)])
def test_our_files_have_what_trident_reads(flags, side, tmp_path):
    slide = tmp_path / "Größe.tif"
    run("pathvg", "synth", "--slide", slide, "--slide_width", 2048, "--slide_height", 1024, "--tissue_share", 1)
    with embed(slide, tmp_path / "out", *flags) as file:
        assert sorted(file) == ["coords", "features"]
        assert (file["features"].dtype, file["features"].shape) == (np.float32, (2, 384))
        assert (file["coords"].dtype, file["coords"][:].tolist()) == (np.int64, [[0, 0], [1024, 0]])
        assert file["features"].maxshape == (None, 384)
        assert file["features"].attrs["encoder"] == "dinov2-small"
        about = dict(file["coords"].attrs)
    assert (about["name"], about["savetodir"]) == ("Größe", str(tmp_path / "out"))
    assert (about["level0_width"], about["level0_height"], about["overlap"]) == (2048, 1024, 0)
    # TRIDENT's patcher works the side out from the magnifications, and its slide encoders take the attribute.
    assert about["patch_size"] * about["level0_magnification"] / about["target_magnification"] == side
    assert about["patch_size_level0"] == side
    assert about["level0_magnification"] == 20


def write_like(tool, path, features, corners):
    def growing(file, name, values, rows):
        columns = values.shape[1:]
        return file.create_dataset(name, data=values, maxshape=(None, *columns), chunks=(rows, *columns))

    with h5py.File(path, "w") as file:
        if tool == "TRIDENT":
            growing(file, "features", features, 1).attrs.update(encoder="uni_v1", name="a")
            growing(file, "coords", corners, 1).attrs.update(
                patch_size=256, patch_size_level0=512, level0_magnification=40, target_magnification=20
            )
        elif tool == "CLAM":
            growing(file, "features", features, 32)
            growing(file, "coords", corners.astype(np.int32), 32)
        else:
            file["feats"], file["coords"] = features, corners.astype(np.float64)
            file.attrs.update(extractor="uni_v1", unit="um", tile_size_um=256.0, tile_size_px=224)


@pytest.mark.parametrize("rows", [0, 70])
@pytest.mark.parametrize(
    ("tool", "kind", "side"),
    [
        ("TRIDENT", np.float32, 512),
        ("TRIDENT", np.float16, 512),
        ("CLAM", np.float32, None),
        ("STAMP", np.float16, 256),
    ],
)
def test_other_tools_files_are_read(tool, kind, side, rows, tmp_path):
    random = np.random.default_rng(0)
    features, corners = random.normal(size=(rows, 24)).astype(kind), random.integers(0, 200_000, (rows, 2))
    write_like(tool, tmp_path / "a.h5", features, corners)
    info = json.loads(run("pathvg", "info", tmp_path / "a.h5", "--json").stdout)
    assert (info["tool"], info["tiles"], info["width"], info["tile_side"]) == (tool, rows, 24, side)
    run("oracle_probe", "features", tmp_path / "a.h5", tmp_path / "out")
    read = load_file(tmp_path / "out")
    assert np.array_equal(read["features"], features)
    assert np.array_equal(read["corners"], corners)
