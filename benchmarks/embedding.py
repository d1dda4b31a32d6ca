"""Times pathvg embed against transformers with an OpenSlide loader, and measures its memory as slides grow."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import torch
from baseline.tiles import Tiles
from transformers import AutoModel

from runs import PATHVG, Row, pathvg

TILE_SIZE = 224
TILES_IN_SWEEP = 64
USUAL_LOADER = (64, 2)  # The batch size and the workers.


def drawn_slide(work: Path, tiles: int) -> Path:
    """A synthetic slide that is all tissue, and has about that many tiles."""
    slide, side = work / f"tiles-{tiles}.tif", 1024 * round(TILE_SIZE * tiles**0.5 / 1024)
    if not slide.exists():
        pathvg("synth", "--slide", slide, "--slide_width", side, "--slide_height", side, "--tissue_share", 1)
    return slide


def embed(args: argparse.Namespace, slide: Path, *flags: object) -> Row:
    """What embed says of the slide, with the process's peak memory."""
    shutil.rmtree(args.work / "features", ignore_errors=True)
    words = [PATHVG, "embed", "--encoder", args.encoder, "--slide", slide, "--output_dir", args.work / "features"]
    words += ["--tile_size", TILE_SIZE, "--pooling", args.pooling, "--precision", args.precision, "--json", *flags]
    with (args.work / "result.json").open("w") as result:
        process = subprocess.Popen([*map(str, words), "--device", "cpu"], stdout=result, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"embedding {slide} failed")
    return dict(json.loads((args.work / "result.json").read_text())["slides"][0], peak_mb=usage.ru_maxrss / 1000)


def matrix_rate(args: argparse.Namespace) -> float:
    """FLOP/s of a large matrix product or a large convolution, whichever is faster."""
    kind = torch.bfloat16 if args.precision == "bf16" else torch.float32
    matrix, kernel = torch.randn(3072, 3072, dtype=kind), torch.randn(256, 256, 3, 3, dtype=kind)
    maps = torch.randn(8, 256, 64, 64, dtype=kind).contiguous(memory_format=torch.channels_last)
    trials: list[tuple[float, Callable[[], object]]] = [
        (2 * 3072**3, lambda: matrix @ matrix),
        (2 * maps.numel() * kernel.numel() / 256, lambda: torch.conv2d(maps, kernel, padding=1)),
    ]
    rates = []
    for flops, work in trials:
        seconds = []
        for _ in range(9):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
        rates.append(flops / statistics.median(seconds))
    return max(rates)


def flops_of_a_tile(args: argparse.Namespace, model: torch.nn.Module) -> float:
    """In the matrix products that pathvg computes. For the class token, it leaves out most of the last block."""
    config = model.config
    width, patches = config.hidden_size, (TILE_SIZE // config.patch_size) ** 2
    tokens = patches + 1 + getattr(config, "num_register_tokens", 0)
    weights = sum(matrix.numel() for matrix in model.encoder.layer[0].parameters() if matrix.dim() == 2)
    block = 2 * tokens * weights + 4 * tokens**2 * width
    last_block = 4 * tokens * width**2 if args.pooling == "class" else block
    return float(2 * 3 * TILE_SIZE**2 * width + (config.num_hidden_layers - 1) * block + last_block)


def embed_with_transformers(
    args: argparse.Namespace, model: torch.nn.Module, tiles: Tiles, batch_size: int, workers: int
) -> tuple[float, torch.Tensor]:
    """The tiles a second, and their class tokens."""
    start, tokens = time.perf_counter(), []
    for images in torch.utils.data.DataLoader(tiles, batch_size, num_workers=workers):
        with torch.inference_mode(), torch.autocast("cpu", enabled=args.precision == "bf16"):
            tokens.append(model(images).last_hidden_state[:, 0].float().clone())
    return len(tiles) / (time.perf_counter() - start), torch.cat(tokens)


def speed(args: argparse.Namespace) -> None:
    """The baseline runs as it usually would, and also as suits this machine best. Loading models is not timed."""
    slide = args.slide or drawn_slide(args.work, 200)
    with h5py.File(embed(args, slide)["file"]) as file:
        corners, ours = file["coords"][:].tolist(), torch.from_numpy(file["features"][:])
    model = AutoModel.from_pretrained(args.encoder).eval()
    tiles, few = (Tiles(slide, some, TILE_SIZE, args.encoder) for some in (corners, corners[:TILES_IN_SWEEP]))
    choices = [(batch_size, workers) for batch_size in (4, 8, 32) for workers in (0, 1)]
    best = max(choices, key=lambda choice: embed_with_transformers(args, model, few, *choice)[0])
    line = "pathvg {:.1f} tiles/s, usual {:.1f}, tuned {:.1f}; ratios {:.2f} and {:.2f}; {:.0%} of the matrix rate"
    rounds = []
    for _ in range(args.rounds):
        usual, theirs = embed_with_transformers(args, model, tiles, *USUAL_LOADER)
        result = embed(args, slide)
        tuned, _ = embed_with_transformers(args, model, tiles, *best)
        rate = result["tiles"] / result["seconds"]
        share = rate * flops_of_a_tile(args, model) / matrix_rate(args)
        rounds.append([rate, usual, tuned, rate / usual, rate / tuned, share])
        print("round:", line.format(*rounds[-1]))
    error = (ours[:, : theirs.shape[1]] - theirs).norm() / theirs.norm()
    print(f"{len(tiles)} tiles; tuned is a batch of {best[0]} with {best[1]} workers; features differ by {error:.1e}")
    print("medians:", line.format(*map(statistics.median, zip(*rounds, strict=True))))


def memory(args: argparse.Namespace) -> None:
    for tiles in (1_000, 10_000):
        result = embed(args, drawn_slide(args.work, tiles), "--imsize", args.imsize)
        print("{tiles} tiles: {seconds:.0f} s, {peak_mb:.0f} MB".format(**result))


def main() -> None:
    measures = {measure.__name__: measure for measure in (speed, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--encoder", default="facebook/dinov2-small", help="in transformers' Dinov2 layout")
    parser.add_argument("--slide", type=Path, help="for speed; by default a synthetic one")
    parser.add_argument("--imsize", type=int, default=0, help="for memory; a small one makes it quicker")
    parser.add_argument("--pooling", choices=["class", "class+mean"], default="class")
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--work", type=Path, default=Path("runs/embedding"), help="folder for the slides")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    measures[args.measure](args)


if __name__ == "__main__":
    main()
