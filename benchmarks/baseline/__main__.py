"""Times tasks of the baseline, and prints what `pathvg bench --json` would."""

import argparse
import itertools
import json
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from baseline.loading import CANVAS, Rows
from baseline.model import TransCP, box_loss
from runs import read_rows

CPU_HAS_BFLOAT16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
Batches = Iterator[list[Tensor]]


def load_model(args: argparse.Namespace) -> TransCP:
    model = TransCP(args.tuned)
    if args.resume:
        model.load(torch.load(args.resume, weights_only=True)["model"])
    model.to(args.device)
    if args.tuned:
        model.to(memory_format=torch.channels_last)
        model.compile()
    return model


def open_rows(args: argparse.Namespace, augment: bool) -> Rows:
    return Rows(args.data_root, read_rows(args.data_root / "train.jsonl"), augment)


def open_batches(args: argparse.Namespace, augment: bool) -> Batches:
    """Canvases, token ids and targets on the device. Without a data set, one random batch over and over."""
    if args.data_root is None:
        size = args.batch_size
        batch = [torch.randn(size, 3, CANVAS, CANVAS), torch.randint(1, 1000, (size, 160)), torch.full((size, 4), 0.3)]
        return itertools.repeat([tensor.to(args.device) for tensor in batch])
    pinned = args.device != "cpu"
    loader = DataLoader(open_rows(args, augment), args.batch_size, num_workers=args.num_workers, pin_memory=pinned)
    return ([tensor.to(args.device, non_blocking=True) for tensor in batch] for batch in loader)


def predict(model: TransCP, images: Tensor, ids: Tensor) -> Tensor:
    if model.tuned:
        images = images.contiguous(memory_format=torch.channels_last)
    has_bfloat16 = images.is_cuda or CPU_HAS_BFLOAT16
    with torch.autocast(images.device.type, torch.bfloat16, enabled=model.tuned and has_bfloat16):
        return model(images, ids)


def evaluation(model: TransCP, batches: Batches) -> Callable[[], object]:
    model.eval()

    def step() -> Tensor:
        with torch.no_grad():
            return predict(model, *next(batches)[:2]).cpu()

    return step


def training(model: TransCP, batches: Batches) -> Callable[[], object]:
    model.train()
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


def median_seconds(work: Callable[[], object], repeats: int, calls: int) -> float:
    """Of one call. The first `calls` calls warm up."""
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        for _ in range(calls):
            work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times[1:])


def time_task(task: str, args: argparse.Namespace) -> dict[str, float]:
    if task == "load":
        torch.set_num_threads(1)
        loader = iter(DataLoader(open_rows(args, augment=True), args.batch_size))
        seconds = median_seconds(lambda: next(loader), args.repeats, 8)
    else:
        prepare = evaluation if task == "eval" else training
        step = prepare(load_model(args), open_batches(args, augment=task == "train"))
        seconds = median_seconds(step, args.repeats, args.batches)
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    peak = resident if args.device == "cpu" else torch.cuda.max_memory_allocated()
    return {"rows_per_second": args.batch_size / seconds, "peak_mb": peak / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=["load", "eval", "train", "first_box"])
    parser.add_argument("--resume", type=Path, help="a released checkpoint; without it the weights are random")
    parser.add_argument("--data_root", type=Path, help="with train.jsonl and vocab.txt; without it nothing is loaded")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batch_size", type=int, default=4)
    parser.add_argument("--batches", type=int, default=1, help="under one reading of the clock")
    parser.add_argument("--num_workers", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--tuned", action="store_true")
    args = parser.parse_args()
    torch.backends.cudnn.benchmark = args.tuned

    if args.tasks == ["first_box"]:
        canvas, ids, _ = open_rows(args, augment=False)[0]
        with torch.no_grad():
            print(predict(load_model(args).eval(), canvas[None], ids[None]).tolist())
    else:
        print(json.dumps({"tasks": {task: time_task(task, args) for task in args.tasks}}))


if __name__ == "__main__":
    main()
