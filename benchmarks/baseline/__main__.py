"""Times one task of the baseline, and prints what `pathvg bench --json` would."""

import argparse
import json
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from baseline.loading import Rows
from baseline.model import TransCP, box_loss
from runs import read_rows

BATCH = 4


def load_model(checkpoint: Path, tuned: bool) -> TransCP:
    model = TransCP(tuned)
    model.load(torch.load(checkpoint, weights_only=True)["model"])
    if tuned:
        model.to(memory_format=torch.channels_last)
        model.compile()
    return model


def predict(model: TransCP, images: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
    if model.tuned:
        images = images.contiguous(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16, enabled=model.tuned):
        return model(images, ids)


def evaluation(model: TransCP, rows: Rows) -> Callable[[], object]:
    batches = iter(DataLoader(rows, BATCH, num_workers=2))
    model.eval()
    torch.set_grad_enabled(False)
    return lambda: predict(model, *next(batches)[:2])


def training(model: TransCP, rows: Rows) -> Callable[[], object]:
    batches = iter(DataLoader(rows, BATCH, num_workers=2))
    # The published recipe does not train these. The released code still computes their gradients.
    untrained = ("textmodel.", "lstm_proj.")
    if model.tuned:
        model.textmodel.requires_grad_(False)
        model.lstm_proj.requires_grad_(False)
    trained = [value for name, value in model.named_parameters() if not name.startswith(untrained)]
    optimizer = torch.optim.AdamW(trained, 1e-5, weight_decay=1e-4, fused=model.tuned)

    def step() -> None:
        images, ids, targets = next(batches)
        box_loss(predict(model, images, ids), targets).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.1, foreach=model.tuned)
        optimizer.step()
        optimizer.zero_grad()

    return step


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["load", "eval", "train", "first_box"])
    parser.add_argument("--resume", type=Path, required=True)
    parser.add_argument("--data_root", type=Path, required=True, help="with train.jsonl and vocab.txt")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--tuned", action="store_true")
    args = parser.parse_args()

    rows = Rows(args.data_root, read_rows(args.data_root / "train.jsonl"), augment=args.task in ("load", "train"))
    if args.task == "first_box":
        with torch.no_grad():
            print(predict(load_model(args.resume, args.tuned).eval(), rows[0][0][None], rows[0][1][None]).tolist())
        return
    if args.task == "load":
        torch.set_num_threads(1)
        batches = iter(DataLoader(rows, BATCH))
        seconds = median_seconds(lambda: [next(batches) for _ in range(8)], args.repeats) / 8
    else:
        prepare = evaluation if args.task == "eval" else training
        seconds = median_seconds(prepare(load_model(args.resume, args.tuned), rows), args.repeats)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(json.dumps({"tasks": {args.task: {"rows_per_second": BATCH / seconds, "peak_mb": peak_mb}}}))


if __name__ == "__main__":
    main()
