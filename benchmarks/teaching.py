"""The macro F1 of taught classes among matched test cells, by the number of clicks a class.

    python benchmarks/teaching.py --checkpoint RUN --cells FOLDER

The folder has images/ at 0.5 um/px, and points.csv with image, x, y, class and split. Clicks are drawn at random from
the training split. It needs pandas and SciPy.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from runs import pathvg

REACH_PIXELS = 6


def macro_f1(truth: pandas.DataFrame, found: pandas.DataFrame) -> float:
    true_names, given_names = [], []
    for image, labels in truth.groupby("image"):
        own = found[found["slide"] == Path(str(image)).stem]
        distances = cdist(labels[["x", "y"]], own[["x", "y"]])
        rows, columns = linear_sum_assignment(np.where(distances > REACH_PIXELS, 1e6, distances))
        is_near = distances[rows, columns] <= REACH_PIXELS
        true_names += list(labels["class"].iloc[rows[is_near]])
        given_names += list(own["text"].iloc[columns[is_near]])
    table = pandas.crosstab(np.array(true_names), np.array(given_names)).reindex(
        columns=sorted(set(true_names)), fill_value=0
    )
    return float(np.mean(2 * np.diag(table) / (table.sum(axis=0).to_numpy() + table.sum(axis=1).to_numpy())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", required=True)
    parser.add_argument("--cells", type=Path, required=True)
    parser.add_argument("--clicks", type=int, nargs="+", default=[10, 30, 100, 300, 1000])
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--work", type=Path, default=Path("runs/teaching"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    points = pandas.read_csv(options.cells / "points.csv")
    test = points[points["split"] == "test"]
    train = points[(points["split"] == "train") & ~points["patient"].isin(test["patient"])]
    images = options.cells.resolve() / "images"
    slides = [word for image in test["image"].unique() for word in ("--slide", images / image)]
    for clicks in options.clicks:
        scores = []
        for draw in range(options.draws):
            train.groupby("class").sample(clicks, random_state=draw).to_csv(options.work / "clicks.csv", index=False)
            examples = ["--examples", options.work / "clicks.csv", "--image_base", images, "--mpp", 0.5]
            pathvg("teach", "--checkpoint", options.checkpoint, *examples, "--output_dir", options.work / "taught")
            pathvg(
                "search",
                "--checkpoint",
                options.work / "taught",
                *slides,
                "--mpp",
                0.5,
                "--output_dir",
                options.work / "found",
            )
            scores.append(macro_f1(test, pandas.read_csv(options.work / "found/regions.csv")))
        print(json.dumps({"clicks": clicks, "macro_F1": np.mean(scores), "draws": scores}))


if __name__ == "__main__":
    main()
