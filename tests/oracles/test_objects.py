"""Objects' scores against TorchMetrics and SciPy, measurements against scikit-image, and sentences against shapely."""

import json

import geopandas
import numpy as np
import pandas
import pytest
import shapely
import torch
from helpers import TESTS, read_rows, run
from PIL import Image
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage import color, measure
from sklearn.metrics import jaccard_score
from torchmetrics.detection import PanopticQuality

SIDE = 900
CELLS = ["Lymphocyte", "Tumor cell"]
TISSUE = ["Stroma", "Tumor"]


@pytest.fixture
def work(tmp_path):
    """A half-trained model, whose errors give the scores something to count, and images of several tiles."""
    run(
        "pathvg",
        "synth",
        "--outlines",
        "--output_dir",
        tmp_path,
        "--train_images",
        1,
        "--test_images",
        2,
        "--image_size",
        SIDE,
    )
    recipe = ["--config", TESTS / "support/tiny_objects.json", "--max_steps", 80, "--val_split", "none"]
    run("pathvg", "train", *recipe, "--data_root", tmp_path, "--output_dir", tmp_path / "run")
    return tmp_path


def label_picture(polygons):
    labels = np.zeros((SIDE, SIDE), int)
    for number, polygon in enumerate(polygons, 1):
        x1, y1, x2, y2 = polygon.bounds
        y, x = np.mgrid[int(y1) : int(np.ceil(y2)), int(x1) : int(np.ceil(x2))]
        inside = shapely.contains_xy(polygon, x + 0.5, y + 0.5)
        assert not labels[y[inside], x[inside]].any()
        labels[y[inside], x[inside]] = number
    return labels


def pictures_of(rows, texts):
    """For each image, [H, W, 2]: each pixel's class from 1, and its object."""
    pictures = []
    for image in sorted({row["image"] for row in rows}):
        own = [row for row in rows if row["image"] == image and row["expression"][0] in texts]
        labels = label_picture(shapely.Polygon(row["outline"][0], row["outline"][1:]) for row in own)
        classes = np.array([0] + [1 + texts.index(row["expression"][0]) for row in own])
        pictures.append(np.dstack([classes[labels], labels]))
    return torch.tensor(np.array(pictures))


def quality(found, truth, classes):
    """PQ and F1 for each class. The background is a class of its own, so that it is not taken for unlabelled."""
    metric = PanopticQuality(classes, {0}, return_sq_and_rq=True, return_per_class=True)
    return metric(found, truth)[: len(classes), [0, 2]].numpy()


def evaluate(work, split):
    run("pathvg", "eval", "--checkpoint", work / "run", "--test_split", split)
    scores = json.loads((work / "run/eval_results/eval_results.json").read_text())["splits"][split]
    return scores, read_rows(work / f"run/eval_results/predictions_{split}.jsonl")


def test_pq_and_miou(work):
    ours, rows = evaluate(work, "testA")
    true_rows = read_rows(work / "testA.jsonl")
    found, truth = pictures_of(rows, CELLS), pictures_of(true_rows, CELLS)
    assert ours["class_PQ"] == pytest.approx(quality(found, truth, {1, 2})[:, 0].mean(), abs=1e-6)
    for picture in (found, truth):
        picture[..., 0].clamp_(max=1)
    of_images = [quality(one[None], other[None], {1})[0] for one, other in zip(found, truth, strict=True)]
    assert [ours["PQ"], ours["F1"]] == pytest.approx(np.mean(of_images, axis=0), abs=1e-6)
    assert 0.1 < ours["F1"] < 0.999
    found, truth = (pictures_of(some, TISSUE)[..., 0].ravel() for some in (rows, true_rows))
    assert ours["mIoU"] == pytest.approx(jaccard_score(truth, found, labels=[1, 2], average="macro"))


def test_point_f1(work):
    def centroid(row):
        return shapely.Polygon(row["outline"][0], row["outline"][1:]).centroid.coords[0]

    cells = [row for row in read_rows(work / "testA.jsonl") if "tissue" not in row and row["image"].endswith("0.jpg")]
    points = np.array([centroid(row) for row in cells]) + np.random.default_rng(0).uniform(-6, 6, (len(cells), 2))
    points = points.clip(1, SIDE - 1)
    rows = [{"image": cells[0]["image"], "point": point, "expression": "Cell", "mpp": 0.5} for point in points.tolist()]
    (work / "points.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    ours, found = evaluate(work, "points")
    is_far = cdist(points, [centroid(row) for row in found if "tissue" not in row]) > 6
    hits = (~is_far[linear_sum_assignment(is_far)]).sum()
    assert ours["point_F1"] == pytest.approx(2 * hits / sum(is_far.shape))


def search(work, *texts):
    slide = ["--slide", work / "images/testA_00000.jpg", "--mpp", 0.5, "--output_dir", work / "found"]
    run(
        "pathvg", "search", "--checkpoint", work / "run", *slide, *(word for text in texts for word in ("--text", text))
    )
    return geopandas.read_parquet(work / "found/regions.parquet")


def test_measurements(work):
    found = search(work, "Nucleus")
    assert found.is_valid.all()
    assert list(found["id"]) == list(pandas.read_csv(work / "found/regions.csv")["id"])
    pixels = np.asarray(Image.open(work / "images/testA_00000.jpg"))
    mixing = color.rgb_from_hed / np.linalg.norm(color.rgb_from_hed, axis=1, keepdims=True)
    stains = -np.log10(np.maximum(pixels, 1) / 255) @ np.linalg.inv(mixing)
    theirs = measure.regionprops(label_picture(found.geometry), stains, spacing=0.5)
    errors = np.abs(found[["hematoxylin", "eosin", "dab"]].to_numpy() - [region.intensity_mean for region in theirs])
    # A pinhole that the network left in an object is inside its outline, but not in its mean.
    assert np.quantile(errors, 0.8) < 1e-4
    assert errors.max() < 0.01
    for ours, region in zip(found.itertuples(), theirs, strict=True):
        contours = measure.find_contours(np.pad(region.image, 1), 0.5)
        assert ours.perimeter_um == pytest.approx(
            sum(shapely.LineString(ring).length for ring in contours) / 2, abs=1e-3
        )
        assert ours.solidity == pytest.approx(ours.geometry.area / ours.geometry.convex_hull.area, abs=1e-3)
        # scikit-image counts whole pixels, whose outer corners an outline cuts.
        assert ours.area_um2 == pytest.approx(region.area, abs=0.13)
        assert [ours.y / 2 - 0.25, ours.x / 2 - 0.25] == pytest.approx(region.centroid, abs=0.05)
        axes = [region.axis_major_length, region.axis_minor_length]
        assert [ours.long_axis_um, ours.short_axis_um] == pytest.approx(axes, abs=0.25)


def test_sentences(work):
    found = search(work)
    of = {text: found[found["text"] == text] for text in CELLS + TISSUE}
    places = of["Lymphocyte"].centroid
    to_own = [of["Lymphocyte"].drop(index).distance(place).min() for index, place in places.items()]
    expected = {
        "Lymphocyte in Stroma": places.intersects(of["Stroma"].union_all()),
        "Lymphocyte outside Tumor": ~places.intersects(of["Tumor"].union_all()),
        "Lymphocyte within 20 um of Tumor cell": places.distance(of["Tumor cell"].union_all()) <= 40,
        "Lymphocyte beyond 15 um of Tumor": places.distance(of["Tumor"].union_all()) > 30,
        "Lymphocyte within 8 um of Lymphocyte and larger than 20 um2": (np.array(to_own) <= 16)
        & (of["Lymphocyte"].area > 80),
    }
    kept = search(work, *expected)
    for text, is_kept in expected.items():
        assert 0 < is_kept.sum() < len(is_kept)
        assert set(kept[kept["text"] == text].geometry) == set(of["Lymphocyte"][is_kept].geometry)
    stroma_mm2 = pandas.read_csv(work / "found/summary.csv")["tissue_mm2"][0]
    assert stroma_mm2 == pytest.approx(of["Stroma"].area.sum() / 4e6, rel=1e-3)
