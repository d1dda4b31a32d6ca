"""Times loading on one core, on JPEGs of RefPath's sizes that are pieced together from real H&E images."""

import argparse
import itertools
import json
import math
import random
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from runs import PATHVG, write_rows

IMAGE_COUNT = 48
GPU_ROWS_PER_SECOND = 500
# Two thirds of RefPath's expressions name a position, and such a row is never cropped.
EXPRESSIONS = ["Tumor cells, lower right.", "A gland at the center.", "Tumor cells in the alveolar space."]


def mosaic(pieces: Iterator[Path], side: int) -> Image.Image:
    """A square filled with images at their own resolution, so that it has the detail of real tissue."""
    canvas, top = Image.new("RGB", (side, side)), 0
    while top < side:
        left, row_height = 0, side
        while left < side:
            piece = Image.open(next(pieces))
            canvas.paste(piece, (left, top))
            left, row_height = left + piece.width, min(row_height, piece.height)
        top += row_height
    return canvas


def write_set(images: Path, folder: Path, quality: int) -> None:
    pieces, draw = itertools.cycle(sorted(images.glob("*.jpg"))), random.Random(0)
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for index in range(IMAGE_COUNT):
        side = 1024 if index % 2 == 0 else 2048
        mosaic(pieces, side).save(folder / f"{index}.jpg", quality=quality)
        x, y = draw.randrange(side - 240), draw.randrange(side - 240)
        rows.append({"image": f"{index}.jpg", "bbox": [x, y, x + 240, y + 240], "expression": EXPRESSIONS[index % 3]})
    write_rows(folder / "train.jsonl", rows)


def rows_per_second(program: Path, folder: Path) -> float:
    """With the published augmentation and canvas. The model takes no part, so it is a small one."""
    config = folder / "config.json"
    config.write_text(json.dumps({"backbone": "resnet10", "load_weights_path": "none", "text_encoder": "none"}))
    flags = ["--tasks", "load", "--batch_size", "12", "--repeats", "5", "--device", "cpu", "--json"]
    output = subprocess.check_output([str(program), "bench", "--config", config, "--data_root", folder, *flags])
    return float(json.loads(output)["tasks"]["load"]["rows_per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of H&E JPEGs")
    parser.add_argument("--work", type=Path, default=Path("runs/loading"), help="folder for the JPEGs that are timed")
    parser.add_argument("--quality", type=int, nargs="+", default=[75, 95], help="JPEG qualities to time")
    parser.add_argument("--other", type=Path, help="another build of pathvg, to time in turn with this one")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    programs = [PATHVG, args.other] if args.other else [PATHVG]
    for quality in args.quality:
        folder = args.work / f"quality{quality}"
        write_set(args.images, folder, quality)
        rounds = [[rows_per_second(program, folder) for program in programs] for _ in range(args.rounds)]
        own, *other = map(statistics.median, zip(*rounds, strict=True))
        comparison = f"; the other build {other[0]:.1f}, ratio {own / other[0]:.2f}" if other else ""
        cores = math.ceil(GPU_ROWS_PER_SECOND / own)
        print(f"quality {quality}: {own:.1f} rows a second, so {cores} cores for {GPU_ROWS_PER_SECOND}{comparison}")


if __name__ == "__main__":
    main()
