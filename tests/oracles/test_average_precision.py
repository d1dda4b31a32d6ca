"""eval's average precision against pycocotools, on the boxes of a half-trained model."""

import json

import pytest
from helpers import read_rows, run
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def coco_entry(image, category, box, **more):
    width, height = box[2] - box[0], box[3] - box[1]
    return {"image_id": image, "category_id": category, "bbox": [box[0], box[1], width, height], **more}


def test_each_texts_average_precision(tmp_path):
    run("pathvg", "synth", "--output_dir", tmp_path, "--train_images", 100, "--test_images", 40, "--image_size", 128)
    for split in ("train", "testB"):
        # Without its position words, an expression names a class, and so has several targets in some images.
        rows = [
            {"image": row["image"], "bbox": row["bbox"], "expression": row["knowledge"][0].split(":")[0]}
            for row in read_rows(tmp_path / f"{split}.jsonl")
        ]
        (tmp_path / f"{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    recipe = ["--config", "demo.json", "--exhaustive", "--imsize", 96, "--max_steps", 120, "--val_split", "none"]
    run("pathvg", "train", *recipe, "--data_root", tmp_path, "--output_dir", tmp_path / "run")
    model = ["--checkpoint", tmp_path / "run", "--precision", "fp32"]
    run("pathvg", "eval", *model, "--test_split", "testB")
    ours = json.loads((tmp_path / "run/eval_results/eval_results.json").read_text())["splits"]["testB"]

    images, texts = sorted({row["image"] for row in rows}), list(ours["by_text"])
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": index} for index in range(len(images))],
        "categories": [{"id": index} for index in range(len(texts))],
        "annotations": [
            coco_entry(images.index(row["image"]), texts.index(row["expression"]), row["bbox"], id=n, area=1, iscrowd=0)
            for n, row in enumerate(rows, 1)
        ],
    }
    truth.createIndex()
    (tmp_path / "queries.jsonl").write_text("".join(json.dumps({"image": i, "text": texts}) + "\n" for i in images))
    printed = run("pathvg", "predict", *model, "--queries", tmp_path / "queries.jsonl", "--top_k", 100, "--json")
    found = [
        coco_entry(index // len(texts), texts.index(answer["text"]), box["box"], score=box["score"])
        for index, answer in enumerate(map(json.loads, printed.stdout.splitlines()))
        for rank, box in enumerate(answer["boxes"])
        if rank == 0 or box["score"] >= 0.01
    ]
    coco = COCOeval(truth, truth.loadRes(found), "bbox")
    coco.evaluate()
    coco.accumulate()
    precision = coco.eval["precision"][..., 0, -1]  # IoU, recall, category; for boxes of any area, and 100 an image.

    assert 0.1 < ours["AP50"] < 0.95
    for index, text in enumerate(texts):
        assert ours["by_text"][text]["AP50"] == pytest.approx(precision[0, :, index].mean(), abs=1e-4)
        assert ours["by_text"][text]["AP50:95"] == pytest.approx(precision[..., index].mean(), abs=1e-4)
    assert ours["AP50:95"] == pytest.approx(precision.mean(), abs=1e-4)
