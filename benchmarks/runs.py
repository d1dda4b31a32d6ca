"""Training and scoring through the pathvg program, for the scripts beside this one."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

Row = dict[str, Any]

PATHVG = Path(os.environ.get("PATHVG_BIN", Path(__file__).parents[1] / "build" / "bin")) / "pathvg"


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def write_rows(path: Path, rows: list[Row]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path.resolve()


def pathvg(*arguments: object) -> str:
    result = subprocess.run([PATHVG, *map(str, arguments)], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    return result.stdout


def predict(checkpoint: Path, data: Path, split: Path, *flags: object) -> list[Row]:
    """The split's rows, each with its pred_box, iou and score."""
    pathvg("eval", "--resume", checkpoint, "--data_root", data, "--test_split", split.resolve(), *flags)
    predictions = read_rows(checkpoint.parent / "eval_results" / f"predictions_{split.stem}.jsonl")
    return [row | prediction for row, prediction in zip(read_rows(split), predictions, strict=True)]


def accuracy(rows: list[Row]) -> float:
    """Acc@0.5 in percent."""
    return 100 * sum(row["iou"] > 0.5 for row in rows) / len(rows) if rows else float("nan")
