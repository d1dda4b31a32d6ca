"""Trains recipes on a data set and prints a table of their scores, as mean and deviation over seeds.

With --folds, the scores come from cross-validation over train and val, by image, and the test split is not read.
"""

import argparse
import random
import shlex
import statistics
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runs import Row, accuracy, pathvg, predict, read_rows, write_rows


def is_small(row: Row) -> bool:
    x1, y1, x2, y2 = row["bbox"]
    return bool((x2 - x1) * (y2 - y1) < 0.02 * row["width"] * row["height"])


def write_folds(data: Path, count: int, folder: Path) -> list[tuple[Path, Path]]:
    """For each fold, the file to train on and the file to score."""
    rows = read_rows(data / "train.jsonl") + read_rows(data / "val.jsonl")
    images = sorted({row["image"] for row in rows})
    random.Random(0).shuffle(images)
    fold_of = {image: index % count for index, image in enumerate(images)}
    return [
        (
            write_rows(folder / f"rest{fold}.jsonl", [row for row in rows if fold_of[row["image"]] != fold]),
            write_rows(folder / f"fold{fold}.jsonl", [row for row in rows if fold_of[row["image"]] == fold]),
        )
        for fold in range(count)
    ]


def train_and_predict(args: argparse.Namespace, recipe: str, seed: int, split: tuple[Path, Path]) -> list[Row]:
    name, flags = recipe.split("=", 1)
    run = args.work / f"{name}-{seed}-{split[1].stem}"
    hardware = shlex.split(args.hardware)
    choice = ["--val_split", "none"] if args.folds else []
    data = ["--data_root", args.data, "--train_split", split[0]]
    pathvg("train", "--config", *shlex.split(flags), *data, *choice, *hardware, "--seed", seed, "--output_dir", run)
    return predict(run / "checkpoint_best.safetensors", args.data, split[1], *hardware)


def interval(rows: list[Row]) -> str:
    """The 95% bootstrap interval of Acc@0.5, drawing images."""
    by_image = defaultdict(list)
    for row in rows:
        by_image[row["image"]].append(row)
    draw, images = random.Random(0), list(by_image.values())
    draws = [accuracy([row for image in draw.choices(images, k=len(images)) for row in image]) for _ in range(1000)]
    cuts = statistics.quantiles(draws, n=40)
    return f"{cuts[0]:.0f} to {cuts[-1]:.0f}"


def spread(values: list[float]) -> str:
    mean = statistics.fmean(values)
    return f"{mean:.1f} ± {statistics.stdev(values):.1f}" if len(values) > 1 and mean == mean else f"{mean:.1f}"


def table_line(name: str, by_seed: list[list[Row]]) -> str:
    cells = [
        name,
        spread([accuracy(rows) for rows in by_seed]),
        interval([row for rows in by_seed for row in rows]),
        spread([accuracy([row for row in rows if is_small(row)]) for rows in by_seed]),
        spread([100 * statistics.fmean(row["iou"] for row in rows) for rows in by_seed]),
    ]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="+", metavar="'NAME=CONFIG [FLAGS]'")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="folder for the runs; finished ones are reused")
    parser.add_argument("--split", default="test")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--folds", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    parser.add_argument("--hardware", default="", help="flags for both train and eval, such as '--threads 2'")
    args = parser.parse_args()

    whole = ((args.data / "train.jsonl").resolve(), args.data / f"{args.split}.jsonl")
    splits = write_folds(args.data, args.folds, args.work) if args.folds else [whole]
    print("| Recipe | Acc@0.5 | 95% interval | Small boxes | Mean IoU |\n|---|---|---|---|---|")
    with ThreadPoolExecutor(args.jobs) as pool:
        seeds = range(1, args.seeds + 1)
        runs = {
            recipe: [[pool.submit(train_and_predict, args, recipe, seed, split) for split in splits] for seed in seeds]
            for recipe in args.recipes
        }
        for recipe, by_seed in runs.items():
            rows = [[row for fold in folds for row in fold.result()] for folds in by_seed]
            print(table_line(recipe.split("=")[0], rows), flush=True)


if __name__ == "__main__":
    main()
