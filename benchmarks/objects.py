"""Measures a search of nuclei: its speed beside InstanSeg's network, a million cells, and the tile borders.

    python benchmarks/objects.py speed|million|borders --fields FOLDER --mpp 0.25 --work FOLDER

The fields are square images of one size, of real tissue. It needs tifffile, imagecodecs, Pillow and pandas, and for
`speed`, instanseg-torch.
"""

import argparse
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pandas
import tifffile
from PIL import Image

from runs import PATHVG

TILE = 512


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def measured(*arguments: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([PATHVG, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"pathvg {arguments} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def read_fields(options: argparse.Namespace) -> list[Any]:
    return [np.asarray(Image.open(file).convert("RGB")) for file in sorted(options.fields.iterdir())]


def write_slide(options: argparse.Namespace, across: int) -> Path:
    """A square pyramid of JPEG tiles, each cut from one of the fields at random."""
    path: Path = options.work / f"pieced{across}.tif"
    if path.exists():
        return path
    corners = (slice(0, TILE), slice(-TILE, None))
    pieces = [field[rows, columns] for field in read_fields(options) for rows in corners for columns in corners]
    jpegs = [imagecodecs.jpeg8_encode(np.ascontiguousarray(piece), 85, subsampling=(2, 2)) for piece in pieces]
    layout = np.random.default_rng(0).integers(len(pieces), size=(across, across))
    style: dict[str, Any] = {"tile": (TILE, TILE), "compression": "jpeg", "photometric": "rgb"}

    def tiles() -> Iterator[bytes]:
        return (bytes(jpegs[number]) for number in layout.ravel())

    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        scale: dict[str, Any] = {"resolution": (1e4 / options.mpp,) * 2, "resolutionunit": "CENTIMETER"}
        tiff.write(tiles(), shape=(across * TILE, across * TILE, 3), dtype="uint8", **style, **scale)
        for factor in (8, 32):
            small = np.array([Image.fromarray(piece).reduce(factor) for piece in pieces])[layout]
            tiff.write(small.swapaxes(1, 2).reshape(across * TILE // factor, -1, 3), subfiletype=1, **style)
    return path


def search(options: argparse.Namespace, slide: Path, *flags: object, keep: bool = False) -> tuple[Cost, Any]:
    folder = options.work / slide.stem
    if not keep:
        shutil.rmtree(folder, ignore_errors=True)
    model = ["--checkpoint", options.checkpoint, "--precision", "fp32"]
    cost = measured("search", *model, "--slide", slide, "--output_dir", folder, *flags)
    return cost, pandas.read_csv(folder / "summary.csv")


def instanseg_cpu_seconds_a_mm2() -> float:
    """Its nuclear network alone, with random weights, at 0.5 um/px on one thread, in the faster of two layouts."""
    import torch
    from instanseg.utils.models.InstanSeg_UNet import InstanSeg_UNet

    torch.set_num_threads(1)
    network = InstanSeg_UNet(in_channels=3, out_channels=[[2, 2, 1]], layers=[256, 128, 64, 32]).eval()
    seconds = []
    with torch.inference_mode():
        for layout in (torch.contiguous_format, torch.channels_last):
            network = network.to(memory_format=layout)
            tile = torch.rand(1, 3, TILE, TILE).to(memory_format=layout)
            for _ in range(3):
                start = time.process_time()
                network(tile)
                seconds.append(time.process_time() - start)
    return min(seconds) / (TILE * 0.5 / 1000) ** 2


def speed(options: argparse.Namespace) -> None:
    slide = write_slide(options, 24)
    one, summary = search(options, slide, "--threads", 1)
    two, _ = search(options, slide, "--threads", 2)
    mm2 = summary["tissue_mm2"][0]
    peer = instanseg_cpu_seconds_a_mm2()
    print(f"{summary['count'].sum()} nuclei in {mm2:.2f} mm2 of tissue")
    print(f"pathvg: {one.cpu_seconds / mm2:.2f} CPU-seconds a mm2; InstanSeg's network: {peer:.1f}")
    print(
        f"{peer * mm2 / one.cpu_seconds:.1f} times less; two threads are {one.seconds / two.seconds:.2f} times as fast"
    )


def million(options: argparse.Namespace) -> None:
    small, summary = search(options, write_slide(options, 24))
    print(f"{summary['count'].sum()} nuclei: {small}")
    slide = write_slide(options, int(np.ceil(24 * np.sqrt(1.02e6 / summary["count"].sum()))))
    large, summary = search(options, slide)
    print(f"{summary['count'].sum()} nuclei in {summary['tissue_mm2'][0]:.0f} mm2: {large}")
    sentence = "Inflammatory cell within 50 um of Epithelial cell"
    further, summary = search(options, slide, "--text", sentence, keep=True)
    print(f"{sentence}, {summary['count'][0]}: {further}")
    truth = options.work / "truth.geojson"
    cell = pandas.read_csv(options.work / slide.stem / "regions.csv", nrows=1).iloc[0]
    truth.write_text(json.dumps({"type": "Feature", "geometry": {"type": "Point", "coordinates": [cell.x, cell.y]}}))
    print(f"score: {measured('score', '--regions', options.work / slide.stem, '--truth', truth)}")


def borders(options: argparse.Namespace) -> None:
    """Moves the same tissue under the tile grid, and compares the nuclei near the tiles' borders in each position."""
    fields = read_fields(options)
    tissue = np.vstack([np.hstack(fields[row * 3 : row * 3 + 3]) for row in range(3)])
    found = []
    for shift in (100, 237, 411, 590):
        slide = options.work / f"shifted{shift}.png"
        Image.fromarray(np.pad(tissue, ((shift, 700 - shift),) * 2 + ((0, 0),), constant_values=245)).save(
            slide, compress_level=1
        )
        search(options, slide, "--mpp", options.mpp)
        side = json.loads((options.work / slide.stem / "regions.json").read_text())["tiles"]["sides"][0]
        found.append(
            (shift, side, pandas.read_csv(options.work / slide.stem / "regions.csv")[["x", "y"]].to_numpy() - shift)
        )
    print("counts:", [len(places) for _, _, places in found])
    own, others = 0.0, 0.0
    for shift, side, _ in found:
        for other, _, places in found:
            count = (np.abs((places + shift + side / 2) % side - side / 2) < 4 / options.mpp).any(axis=1).sum()
            own, others = (own + count, others) if other == shift else (own, others + count / (len(found) - 1))
    print(f"within 4 um of a border: {own:.0f} nuclei, and {others:.0f} in the same places without a border there")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["speed", "million", "borders"])
    parser.add_argument("--fields", type=Path, required=True)
    parser.add_argument("--mpp", type=float, required=True)
    parser.add_argument("--checkpoint", default="nuclei")
    parser.add_argument("--work", type=Path, default=Path("runs/objects"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    {"speed": speed, "million": million, "borders": borders}[options.task](options)


if __name__ == "__main__":
    main()
