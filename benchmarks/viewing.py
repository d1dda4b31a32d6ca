"""Measures `pathvg viewing`, and what a model learns from it, on simulated viewings of synthetic slides.

speed     times logs of a growing number of views.
learning  follows the recipe of docs/review.md, and scores the model's proposals on slides that it has not seen.
"""

import argparse
import json
import time
from pathlib import Path

from runs import pathvg
from simulated_viewer import Box, Viewer, read_structures, simulate_viewing

ATTENDED = "Tumor nest"
TEXT = "Where a pathologist would look"
SLIDE = ["--slide_width", 24576, "--slide_height", 18432, "--density", 0.03]
TRAINING_SEEDS = range(1, 11)


def write_long_log(path: Path, views: int, is_all_held: bool) -> None:
    """A walk over one slide. With every view held, each is an inspect or a peek, and merging has the most to do."""
    viewer = Viewer(seed=0)
    x, y, downsample = 40_000.0, 30_000.0, 8
    for _ in range(views - 1):
        if viewer.random.random() < 0.1:
            downsample = viewer.random.choice([1, 2, 4, 8, 16, 32])
        x = min(max(x + viewer.random.gauss(0, 200 * downsample), 0), 80_000)
        y = min(max(y + viewer.random.gauss(0, 200 * downsample), 0), 60_000)
        viewer.show(x, y, downsample, 1.5 if is_all_held or viewer.random.random() < 0.1 else 0.1)
    viewer.write(path)


def measure_speed(work: Path) -> None:
    print("views\tlog\tseconds (median of 3)\tactions")
    for is_all_held in (False, True):
        for views in (250_000, 500_000, 1_000_000, 2_000_000):
            write_long_log(work / "long.tsv", views, is_all_held)
            slide = ["--slide_size", "80000x60000", "--objective", 40]
            seconds = []
            for _ in range(3):
                start = time.perf_counter()
                pathvg("viewing", "--log", work / "long.tsv", *slide, "--output_dir", work / "long")
                seconds.append(time.perf_counter() - start)
            actions = len(json.loads((work / "long" / "actions.json").read_text())["actions"])
            kind = "every view held" if is_all_held else "a tenth held"
            print(f"{views}\t{kind}\t{sorted(seconds)[1]:.2f}\t{actions}", flush=True)


def draw_slide(folder: Path, seed: int) -> Path:
    slide = folder / f"slide{seed}.tif"
    if not slide.exists():
        pathvg("synth", "--slide", slide, "--seed", seed, *SLIDE)
    return slide


def holds(proposal: Box, structure: Box) -> bool:
    return all(proposal[i] <= structure[i] and structure[i + 2] <= proposal[i + 2] for i in (0, 1))


def measure_learning(work: Path, test_seeds: list[int], training_flags: list[str]) -> None:
    for seed in TRAINING_SEEDS:
        slide = draw_slide(work / "slides", seed)
        structures = read_structures(slide.with_suffix(".geojson"))
        simulate_viewing(structures, ATTENDED, seed, work / "logs" / f"{slide.stem}.tsv")
    pathvg("viewing", "--log", work / "logs", "--slide", work / "slides", "--output_dir", work / "viewed")
    if not (work / "set").exists():
        pathvg("import", "--viewing", work / "viewed", "--output_dir", work / "set")
    start = time.perf_counter()
    pathvg(
        "train", "--config", "viewing.json", "--data_root", work / "set", "--output_dir", work / "run", *training_flags
    )
    print(f"training took {time.perf_counter() - start:.0f} s")

    print("seed\tproposals\ttissue covered\tattended structures proposed\tother structures proposed")
    for seed in test_seeds:
        slide = draw_slide(work / "unseen", seed)
        found = work / "found" / slide.stem
        pathvg("search", "--checkpoint", work / "run", "--slide", slide, "--text", TEXT, "--output_dir", found)
        result = json.loads((found / "regions.json").read_text())
        proposed: dict[bool, list[bool]] = {True: [], False: []}
        for name, box in read_structures(slide.with_suffix(".geojson")):
            proposed[name == ATTENDED].append(any(holds(region["box"], box) for region in result["regions"]))
        attended, others = (f"{sum(proposed[kind])} of {len(proposed[kind])}" for kind in (True, False))
        print(f"{seed}\t{len(result['regions'])}\t{result['counts'][0]['tissue_share']:.0%}\t{attended}\t{others}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["speed", "learning"])
    parser.add_argument("--work", type=Path, default=Path("runs/viewing"))
    parser.add_argument("--test_seeds", type=int, nargs="+", default=range(101, 106), help="those of the unseen slides")
    arguments, training_flags = parser.parse_known_args()
    if arguments.measure == "speed":
        measure_speed(arguments.work)
    else:
        measure_learning(arguments.work, arguments.test_seeds, training_flags)


if __name__ == "__main__":
    main()
