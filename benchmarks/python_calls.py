"""Times a Predictor's call on an array against the model alone, on one thread. Run it with `./run python`.

The model alone is timed in C++, on a batch that is already made, by a program that `./run build all` builds.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import pathvg
from runs import PATHVG

TEXT = "Gland"


def seconds_in_python(predictor: pathvg.Predictor, pixels: "np.typing.NDArray[np.uint8]", calls: int) -> float:
    times = []
    for _ in range(calls):
        start = time.perf_counter()
        predictor.predict(pixels, TEXT)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def seconds_of_the_model(checkpoint: Path, image: Path, calls: int) -> float:
    command = [str(word) for word in (PATHVG.with_name("oracle_probe"), "time", checkpoint, image, TEXT, calls)]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("image", type=Path, help="it is scaled to each of the sides")
    parser.add_argument("--sides", type=int, nargs="+", default=[256, 512, 1024, 2048])
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep_freed_memory", action="store_true")
    args = parser.parse_args()
    if args.keep_freed_memory:
        pathvg.keep_freed_memory()
    predictor = pathvg.Predictor(args.checkpoint, device="cpu", precision="fp32", threads=1)

    print("| Side of the array | The model alone, ms | The Python call, ms | Difference, ms |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for side in args.sides:
            image = Image.open(args.image).convert("RGB").resize((side, side))
            file = Path(folder) / "image.png"
            image.save(file)
            model, python = [], []
            for _ in range(args.rounds):
                model.append(1000 * seconds_of_the_model(args.checkpoint, file, args.calls))
                python.append(1000 * seconds_in_python(predictor, np.asarray(image), args.calls))
            figures = (statistics.median(values) for values in (model, python, np.subtract(python, model).tolist()))
            print(f"| {side} | " + " | ".join(f"{figure:.2f}" for figure in figures) + " |", flush=True)


if __name__ == "__main__":
    main()
