"""Times pathvg and the PyTorch baseline in turn, round after round, and prints the medians of their ratios."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from runs import PATHVG, pathvg, read_rows, write_rows

HERE = Path(__file__).resolve().parent
# Long enough to fill all 40 tokens, so that no model gains from padding.
SENTENCE = "Nests of large pleomorphic tumor cells with hyperchromatic nuclei and eosinophilic cytoplasm, " * 2
Figures = dict[str, float]
# Without these instructions bfloat16 is emulated, and its rows are left out.
BEST = "bf16" if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else "fp32"

RATIOS = [
    ("Evaluation, float32 over as released", "fp32 eval", "released eval"),
    ("Evaluation, bfloat16 over as released", "bf16 eval", "released eval"),
    ("Evaluation, bfloat16 over tuned", "bf16 eval", "tuned eval"),
    ("Training, float32 over as released", "fp32 train", "released train"),
    ("Training, bfloat16 over as released", "bf16 train", "released train"),
    ("Training, bfloat16 over tuned", "bf16 train", "tuned train"),
    ("Training's peak MB, float32 over as released", "fp32 train peak", "released train peak"),
    ("Training's peak MB, bfloat16 over as released", "bf16 train peak", "released train peak"),
    ("Loading on one core, over PIL", "ours load", "released load"),
    ("Seconds from start to first box, over as released", "first box", "released first box"),
    ("Seconds for ten queries, over one", "ours query10 seconds", "ours query seconds"),
    ("Evaluation, transcp over dense", f"{BEST} eval", "dense eval"),
    ("Training, transcp over dense", f"{BEST} train", "dense train"),
]


def output_of(*command: object) -> str:
    result = subprocess.run([*map(str, command)], cwd=HERE, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    return result.stdout


def prepare(work: Path) -> None:
    """Synthetic JPEGs with one row each, BERT's vocabulary, and a released checkpoint of generated weights."""
    if (work / "train.jsonl").exists():
        return
    pathvg("synth", "--output_dir", work / "drawn", "--train_images", 8, "--test_images", 1, "--image_size", 2048)
    fetched = output_of(PATHVG, "fetch", "weights").splitlines()
    shutil.copy(next(file for file in fetched if file.endswith("vocab.txt")), work / "vocab.txt")
    # In a process of its own, because a child's peak memory starts from its parent's.
    save = "import sys, torch, baseline.weights as w; torch.save({'model': w.generated_weights()}, sys.argv[1])"
    output_of(sys.executable, "-c", save, work / "released.pth")
    rows = {row["image"]: row for row in read_rows(work / "drawn/train.jsonl")}
    texts = {"expression": [SENTENCE], "knowledge": [SENTENCE] * 3}
    write_rows(work / "train.jsonl", [row | texts | {"image": f"drawn/{image}"} for image, row in rows.items()])


def run_round(work: Path, repeats: int) -> Figures:
    figures: Figures = {}
    common = ["--data_root", work, "--repeats", repeats]
    baseline = [sys.executable, "-m", "baseline", "--resume", work / "released.pth", *common]
    released = ["--checkpoint", work / "released.pth", "--vocab", work / "vocab.txt", "--device", "cpu"]
    transcp = [PATHVG, "bench", "--json", "--config", "../configs/TransCP_R50_pathology2.json", *released, *common]
    dense = [PATHVG, "bench", "--json", "--config", "../configs/Dense_R50_pathology2.json", "--device", "cpu", *common]

    def record(name: str, *command: object) -> None:
        for task, result in json.loads(output_of(*command))["tasks"].items():
            figures[f"{name} {task}"] = result["rows_per_second"]
            figures[f"{name} {task} peak"] = result["peak_mb"]
            if "seconds" in result:
                figures[f"{name} {task} seconds"] = result["seconds"]

    def clock(name: str, *command: object) -> None:
        start = time.perf_counter()
        output_of(*command)
        figures[name] = time.perf_counter() - start

    for task in ["eval", "train"]:
        record("released", *baseline, task)
        record("fp32", *transcp, "--tasks", task, "--precision", "fp32")
        if BEST == "bf16":
            record("bf16", *transcp, "--tasks", task, "--precision", "bf16")
            record("tuned", *baseline, task, "--tuned")
        record("dense", *dense, "--tasks", task, "--precision", BEST)
    record("released", *baseline, "load")
    record("ours", *transcp, "--tasks", "load,query,query10", "--precision", BEST)
    clock("released first box", *baseline, "first_box")
    clock(
        "first box", PATHVG, "predict", *released, "--image", work / "drawn/images/train_00000.jpg", "--text", SENTENCE
    )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=HERE.parent / "runs/speed", help="folder for the inputs")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=2, help="timed calls in each process, after one to warm up")
    args = parser.parse_args()

    prepare(args.work.resolve())
    rounds = []
    for _ in range(args.rounds):
        rounds.append(run_round(args.work.resolve(), args.repeats))
        print(json.dumps(rounds[-1]), file=sys.stderr)
    print("| Rows a second, unless it says otherwise | Medians | Ratio | Its range |\n|---|---|---|---|")
    for label, above, below in RATIOS:
        if BEST != "bf16" and above.startswith("bf16"):
            continue
        medians = " / ".join(f"{statistics.median(r[key] for r in rounds):.4g}" for key in (above, below))
        ratios = [figures[above] / figures[below] for figures in rounds]
        print(f"| {label} | {medians} | {statistics.median(ratios):.2f} | {min(ratios):.2f} to {max(ratios):.2f} |")


if __name__ == "__main__":
    main()
