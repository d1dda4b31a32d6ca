import json
import pickle

import numpy as np
import pytest

import pathvg


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    return pathvg.synth(outlines=True, output_dir=tmp_path_factory.mktemp("cells"), train_images=1, test_images=1)


def test_the_bundled_model_gives_outlines_and_a_label_picture(cells):
    predictor = pickle.loads(pickle.dumps(pathvg.Predictor("nuclei", mpp=0.5, precision="fp32")))
    [answer] = predictor.find_all(cells / "images/val_00000.jpg", "nuclei")
    labels = answer.labels()
    assert labels.shape == (256, 256)
    assert len(answer.outlines) == len(answer.boxes) == len(np.unique(labels)) - 1 > 30
    assert (answer.outlines[0][0].min(axis=0) == answer.boxes[0][:2]).all()
    found = pathvg.search(checkpoint="nuclei", slide=cells / "images/val_00000.jpg", mpp=0.5, precision="fp32")
    areas = found.to_pandas()["area_um2"]
    assert len(areas) == len(answer.boxes) == sum(row["count"] for row in found.summary)
    assert areas.sum() == pytest.approx((labels > 0).sum() / 4, rel=0.02)
    with pytest.raises(pathvg.InputError, match="Epithelial cell"):
        predictor.find_all(cells / "images/val_00000.jpg", "Gland")


def test_a_taught_model_stands_for_its_path(cells, tmp_path):
    lines = ["image,x,y,class"]
    for row in map(json.loads, (cells / "train.jsonl").read_text().splitlines()):
        if "tissue" not in row:
            x, y = np.reshape(row["bbox"], (2, 2)).mean(axis=0)
            lines.append(f"{cells / row['image']},{x},{y},{row['expression'][0]}")
    (tmp_path / "clicks.csv").write_text("\n".join(lines))
    taught = pathvg.teach(examples=tmp_path / "clicks.csv", mpp=0.5, output_dir=tmp_path / "mine")
    assert taught.accuracy > 0.9
    assert sum(row["examples"] for row in taught) + len(taught.unmatched) == len(lines) - 1
    [scores] = pathvg.evaluate(taught, data_root=cells, test_split="testA")
    assert scores["named_rightly"] > 0.9
    assert scores["PQ_low"] <= scores["PQ"]
