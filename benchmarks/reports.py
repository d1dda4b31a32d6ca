"""Measures `pathvg report`. Run it with the Python in .env/oracles.

colon      accuracy and evidence on a set's test slides, over three seeds
folds      five folds over that set's train and val slides, beside a linear layer on the mean feature
generated  features made up from real reports' slots, which test the machinery and say nothing of real slides
memory     the peak memory of training on bags of 50,000 tiles
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch

from runs import PATHVG, Row, pathvg, read_rows


def read_json(path: Path) -> Any:
    return json.loads(path.read_text())


def save(path: Path, reports: list[Row]) -> Path:
    path.write_text(json.dumps(reports))
    return path


def score(truth: Path, predictions: Path) -> Any:
    command = [PATHVG, "score", "--reports", truth, "--predictions", predictions, "--json"]
    return json.loads(subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout)


def train_and_write(work: Path, name: str, features: Path, slides: list[Row], *flags: object) -> Path:
    """Returns the folder of the reports on `slides`."""
    pathvg("report", "train", "--features", features, "--output_dir", work / name, *flags)
    files = [word for slide in slides for word in ("--features", features / f"{Path(slide['id']).stem}.h5")]
    pathvg("report", "write", "--checkpoint", work / name, *files, "--output_dir", work / name / "out")
    return work / name / "out"


def headline(scores: Any) -> str:
    return f"whole {100 * scores['exact']:.1f}, first finding {100 * scores['slots']['first finding']['accuracy']:.1f}"


def evidence_and_calibration(slides: list[Row], tiles: list[Row]) -> str:
    diagnoses: dict[str, dict[tuple[float, ...], str]] = defaultdict(dict)
    for tile in tiles:
        diagnoses[Path(tile["image"]).name][tuple(tile["bbox"])] = tile["expression"][0]
    hits, claims = [], []
    for slide in slides:
        truth = diagnoses[slide["id"]]
        for finding in slide["findings"]:
            claims.append((finding["confidence"], finding["value"] in truth.values()))
            if len(set(truth.values())) > 1 and claims[-1][1]:
                hits.append(truth.get(tuple(finding["evidence"][0]["box"])) == finding["value"])
    text = f"best evidence on the right tile {sum(hits)} of {len(hits)}"
    for low, high in [(0, 0.8), (0.8, 1.01)]:
        if some := [claim for claim in claims if low <= claim[0] < high]:
            confidence, right = np.mean(some, axis=0)
            text += f"; {len(some)} findings at a mean confidence of {confidence:.0%} are {right:.0%} right"
    return text + f"; {sum(slide['unlike_training'] for slide in slides)} slides are called unlike training"


def colon(args: argparse.Namespace) -> None:
    truth = args.data / "test_reports.json"
    data = ["--reports", args.data / "train_reports.json", "--val_reports", args.data / "val_reports.json"]
    slides = []
    for seed in (1, 2, 3):
        out = train_and_write(args.work, f"seed{seed}", args.features, read_json(truth), *data, "--seed", seed)
        print(f"seed {seed}: {headline(score(truth, out))}", flush=True)
        slides += read_json(out / "details.json")["slides"]
    print(evidence_and_calibration(slides, read_rows(args.data / "test.jsonl")))


def linear_predictions(features: Path, train: list[Row], test: list[Row], decay: float) -> list[Row]:
    """Logistic regression from the standardised mean feature to the whole report."""

    def means(reports: list[Row]) -> torch.Tensor:
        files = (h5py.File(features / f"{Path(row['id']).stem}.h5") for row in reports)
        return torch.tensor(np.array([file["features"][:].mean(0) for file in files]))

    known, unknown = means(train), means(test)
    known, unknown = ((values - known.mean(0)) / known.std(0) for values in (known, unknown))
    texts = sorted({row["report"] for row in train})
    labels = torch.tensor([texts.index(row["report"]) for row in train])
    torch.manual_seed(0)
    layer = torch.nn.Linear(known.shape[1], len(texts))
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = torch.nn.functional.cross_entropy(layer(known), labels) + decay * layer.weight.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    return [{"id": row["id"], "report": texts[k]} for row, k in zip(test, layer(unknown).argmax(1), strict=True)]


def folds(args: argparse.Namespace) -> None:
    reports = read_json(args.data / "train_reports.json") + read_json(args.data / "val_reports.json")
    random.Random(0).shuffle(reports)
    predictions: dict[str, list[Row]] = defaultdict(list)
    slides = []
    for fold in range(5):
        test, train = reports[fold::5], [row for index, row in enumerate(reports) if index % 5 != fold]
        for seed in (1, 2, 3):
            flags = ["--reports", save(args.work / f"rest{fold}.json", train), "--seed", seed, *args.flags.split()]
            out = train_and_write(args.work, f"fold{fold}-seed{seed}", args.features, test, *flags)
            predictions[f"pathvg, seed {seed}"] += read_json(out / "reports.json")
            slides += read_json(out / "details.json")["slides"]
        for decay in (0.001, 0.01, 0.1):
            predictions[f"linear, decay {decay}"] += linear_predictions(args.features, train, test, decay)
    truth = save(args.work / "truth.json", reports)
    for name, written in predictions.items():
        print(f"{name}: {headline(score(truth, save(args.work / 'written.json', written)))}")
    print(evidence_and_calibration(slides, read_rows(args.data / "train.jsonl") + read_rows(args.data / "val.jsonl")))


def write_trident_file(path: Path, features: Any) -> None:
    with h5py.File(path, "w") as file:
        table = file.create_dataset("features", data=features, chunks=(1, features.shape[1]))
        table.attrs["encoder"] = "generated"
        corners = file.create_dataset("coords", data=256 * np.stack(np.divmod(np.arange(len(features)), 250), 1))
        corners.attrs.update(patch_size=256, patch_size_level0=256, level0_magnification=20, target_magnification=20)


def generated(args: argparse.Namespace) -> None:
    """Every tile carries the report's first line and its note, and a third of the tiles carry each finding.

    Each phrase between commas, brackets and line ends has a random direction. The noise is twice as strong as a phrase.
    """
    reports, features, draw = read_json(args.data), args.work / "features", np.random.default_rng(0)
    features.mkdir(exist_ok=True)
    directions: dict[str, Any] = defaultdict(lambda: draw.normal(size=256))

    def signal(text: str) -> Any:
        phrases = [" ".join(phrase.lower().split()) for phrase in re.split(r"[,;()\n]", text)]
        return sum((directions[phrase] for phrase in phrases if phrase), np.zeros(256))

    for row in reports:
        heading, _, rest = row["report"].partition("\n")
        findings, _, note = rest.partition("Note)")
        tiles = 2 * draw.normal(size=(24, 256)) + signal(heading) + signal(note)
        for finding in re.split(r"^\s*\d\. ", findings, flags=re.MULTILINE):
            tiles[draw.permutation(24)[:8]] += signal(finding)
        write_trident_file(features / f"{Path(row['id']).stem}.h5", tiles.astype(np.float32))
    patients = sorted({row["id"][:12] for row in reports})
    held_out = set(random.Random(0).sample(patients, len(patients) // 5))
    test = [row for row in reports if row["id"][:12] in held_out]
    train = save(args.work / "train.json", [row for row in reports if row["id"][:12] not in held_out])
    out = train_and_write(args.work, "model", features, test, "--reports", train, *args.flags.split())
    by_organ = defaultdict(list)
    for row in test:
        by_organ[row["report"].split(",")[0]].append(row)
    for organ, rows in [("All", test), *by_organ.items()]:
        print(f"{organ}, {len(rows)} reports: {headline(score(save(args.work / 'truth.json', rows), out))}")
    ranges = [
        one["range"]
        for slide in read_json(out / "details.json")["slides"]
        for finding in slide["findings"]
        for one in finding["attributes"].values()
        if "range" in one
    ]
    print(f"{len(ranges)} numbers, of which {statistics.fmean(low == high for low, high in ranges):.0%} have one value")


def memory(args: argparse.Namespace) -> None:
    """Two files of 50,000 tiles and 1,536 channels stand for all the slides, through links."""
    draw = np.random.default_rng(0)
    for label in (0, 1):
        write_trident_file(args.work / f"{label}.bag", draw.standard_normal((50_000, 1536), np.float32) + label)
    for count in (48, 144):
        folder = args.work / f"slides{count}"
        folder.mkdir()
        for slide in range(count):
            os.link(args.work / f"{slide % 2}.bag", folder / f"s{slide}.h5")
        labels = save(folder / "labels.json", [{"id": f"s{i}", "report": f"kind {i % 2}"} for i in range(count)])
        flags = ["--reports", labels, "--features", folder, "--epochs", 2, "--output_dir", folder / "model"]
        process = subprocess.Popen([PATHVG, "report", "train", *map(str, flags)], stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        print(f"{count} slides: status {status}, peak {usage.ru_maxrss / 1000:.0f} MB", flush=True)


def main() -> None:
    tasks = {task.__name__: task for task in (colon, folds, generated, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--work", type=Path, required=True, help="a new folder for the runs")
    parser.add_argument("--data", type=Path, help="the set's folder or, for generated, REG's file of reports")
    parser.add_argument("--features", type=Path, help="the set's features")
    parser.add_argument("--flags", default="", help="for report train")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    tasks[args.task](args)


if __name__ == "__main__":
    main()
