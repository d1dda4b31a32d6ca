"""Measures what pathvg search finds, and how fast, on slides whose contents are known."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from PIL import Image

from runs import PATHVG, Row, pathvg, read_rows

Box = list[float]


def iou(a: Box, b: Box) -> float:
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - shared)


def matched(targets: list[Box], regions: list[Row]) -> set[int]:
    """The targets that a region covers at IoU 0.5."""
    return {i for i, target in enumerate(targets) if any(iou(target, region["box"]) >= 0.5 for region in regions)}


def draw(slide: Path, *flags: object) -> dict[str, list[Box]]:
    """The boxes of each structure."""
    if not slide.exists():
        pathvg("synth", "--slide", slide, *flags)
    targets: dict[str, list[Box]] = {}
    for feature in json.loads(slide.with_suffix(".geojson").read_text())["features"]:
        ring = feature["geometry"]["coordinates"][0]
        targets.setdefault(feature["properties"]["classification"]["name"], []).append(ring[0] + ring[2])
    return targets


def search(checkpoint: Path, slide: Path, text: str, *flags: object) -> Row:
    """regions.json, with the whole process's seconds and peak memory."""
    folder = slide.with_name(f"{slide.stem}-found")
    shutil.rmtree(folder, ignore_errors=True)
    words = [
        PATHVG,
        "search",
        "--checkpoint",
        checkpoint,
        "--slide",
        slide,
        "--text",
        text,
        "--output_dir",
        folder,
        *flags,
    ]
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"the search of {slide} failed")
    cost = {"seconds": time.perf_counter() - start, "peak_mb": usage.ru_maxrss / 1000}
    return dict(json.loads((folder / "regions.json").read_text()), **cost)


def synthetic(args: argparse.Namespace) -> None:
    slide, seed = args.work / f"dense-{args.seed}.tif", ["--seed", args.seed]
    for text, targets in sorted(draw(slide, *seed, "--slide_width", 12288, "--slide_height", 8192).items()):
        regions = search(args.checkpoint, slide, text)["regions"]
        print(f"{text}: {len(matched(targets, regions))} of {len(targets)} found, in {len(regions)} regions")
    for name, flags in {"without": ["--omit", "Gland"], "glass": ["--tissue_share", "0"]}.items():
        draw(slide := args.work / f"{name}-{args.seed}.tif", *seed, *flags)
        print(f"Gland, {name}: {search(args.checkpoint, slide, 'Gland')['status']}")


def sparse(args: argparse.Namespace) -> None:
    slide = args.work / f"sparse-{args.seed}.tif"
    shape = ["--slide_width", 24576, "--slide_height", 16384, "--density", 0.03]
    for text, targets in sorted(draw(slide, "--seed", args.seed, *shape).items()):
        full, quick = (search(args.checkpoint, slide, text, *flags) for flags in ([], ["--coarse_to_fine"]))
        finds = matched(targets, full["regions"])
        print(
            f"{text}: {quick['tiles']['read']} tiles for {full['tiles']['read']}, and "
            f"{len(finds & matched(targets, quick['regions']))} of the full scan's {len(finds)} finds"
        )


def large(args: argparse.Namespace) -> None:
    for width, height, share in [(100_000, 80_000, 0.02), (100_000, 80_000, 0.04), (20_000, 16_000, 0.5)]:
        slide = args.work / f"large-{width}-{share}.tif"
        draw(slide, "--slide_width", width, "--slide_height", height, "--tissue_share", share)
        found = search(args.checkpoint, slide, "Gland")
        print(
            f"{width}x{height}, {found['tissue_mm2']:.0f} mm2 of tissue: {found['tiles']['read']} tiles, "
            f"{found['seconds']:.1f} s, {found['peak_mb']:.0f} MB"
        )


def rate(args: argparse.Namespace) -> None:
    """Needs a full-size model, trained or not."""
    slide, store = args.work / "rate.tif", args.work / "features"
    draw(slide, "--slide_width", 11264, "--slide_height", 11264, "--tissue_share", 1)
    bench = [PATHVG, "bench", "--json", "--checkpoint", args.checkpoint, "--tasks", "eval", "--repeats", "10"]
    rounds = []
    for _ in range(3):
        shutil.rmtree(store, ignore_errors=True)
        benched = json.loads(subprocess.check_output(bench))["tasks"]["eval"]["rows_per_second"]
        flags = ["--tile_size", 1024, "--features", store]
        first, second = (search(args.checkpoint, slide, text, *flags) for text in ("Gland", "Vessel"))
        tiles = first["tiles"]["read"]
        rounds.append([tiles, benched, tiles / first["tiles"]["seconds"], first["seconds"], second["seconds"]])
    medians = map(statistics.median, zip(*rounds, strict=True))
    print("{} tiles; bench {:.2f}/s, search {:.2f}/s; first question {:.1f} s, second {:.1f} s".format(*medians))


def smear(args: argparse.Namespace) -> None:
    """Pieces the test images of --data together. A white cell is a box whose expression names no platelet."""
    rows = read_rows(args.data / "test.jsonl")
    images = sorted({row["image"] for row in rows})
    width, height, columns = 640, 480, 8
    slide = Image.new("RGB", (width * columns, height * -(-len(images) // columns)), "white")
    cells = []
    for index, image in enumerate(images):
        x, y = index % columns * width, index // columns * height
        slide.paste(Image.open(args.data / image), (x, y))
        boxes = [row["bbox"] for row in rows if row["image"] == image and "latelet" not in str(row["knowledge"])]
        cells += [[x1 + x, y1 + y, x2 + x, y2 + y] for x1, y1, x2, y2 in boxes]
    slide.save(args.work / "smear.png")
    for text in ("Leukocyte", "Platelet"):
        found = search(args.checkpoint, args.work / "smear.png", text, "--tile_size", width, "--min_score", 0)
        print(f"{text}: {len(matched(cells, found['regions'][:20]))} white cells in the top 20")


def main() -> None:
    measures = {measure.__name__: measure for measure in (synthetic, sparse, large, rate, smear)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--checkpoint", type=Path, required=True, help="a dense model's checkpoint")
    parser.add_argument("--work", type=Path, default=Path("runs/slides"), help="folder for the slides")
    parser.add_argument("--data", type=Path, help="the smear set")
    parser.add_argument("--seed", type=int, default=1, help="of the synthetic slides")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    measures[args.measure](args)


if __name__ == "__main__":
    main()
