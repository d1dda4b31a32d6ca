"""The event files against TensorBoard's own readers, and compare's table against a TeX engine."""

import json
import shutil
import socket
import subprocess
import time
from urllib.request import urlopen

import pytest
from helpers import TESTS, read_rows, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


@pytest.fixture
def train(tmp_path):
    run("pathvg", "synth", "--output_dir", tmp_path / "data", "--train_images", 8, "--test_images", 3)
    common = ["--config", TESTS / "support/tiny.json", "--data_root", tmp_path / "data"]
    return lambda folder, *flags: run("pathvg", "train", *common, "--output_dir", folder, *flags)


@pytest.fixture
def restarted(train, tmp_path):
    """A run that logged steps after its last save, left half a record, and then went on to another end."""
    folder = tmp_path / "runs/one"
    train(folder, "--max_steps", 6)
    shutil.copy(folder / "checkpoint_last.safetensors", tmp_path)
    train(folder, "--max_steps", 30)
    shutil.copy(tmp_path / "checkpoint_last.safetensors", folder)
    [events] = folder.glob("*tfevents*")
    events.write_bytes(events.read_bytes()[:-9])
    train(folder, "--max_steps", 14)
    return folder


def curves_of(folder):
    curves = {}
    for row in read_rows(folder / "metrics.jsonl"):
        points = {f"train/{key}": row[key] for key in ("lr", "loss", "l1", "giou", "score")}
        points |= {f"val/{key}": value for key, value in row.get("val", {}).items() if key != "count"}
        for tag, value in points.items():
            curves.setdefault(tag, []).append((row["step"], pytest.approx(value, rel=1e-6)))
    return curves


def test_tensorboards_library_reads_the_metrics(restarted):
    events = EventAccumulator(str(restarted)).Reload()
    read = {tag: [(point.step, point.value) for point in events.Scalars(tag)] for tag in events.Tags()["scalars"]}
    assert read == curves_of(restarted)


def test_tensorboards_server_shows_the_loss(restarted):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}/data/plugin/scalars/scalars?run=one&tag=train/loss"
    expected, shown = curves_of(restarted)["train/loss"], None
    with subprocess.Popen(
        ["tensorboard", "--logdir", restarted.parent, "--host=127.0.0.1", f"--port={port}"]
    ) as server:
        try:
            deadline = time.monotonic() + 90
            while shown != expected and time.monotonic() < deadline:
                time.sleep(0.5)
                try:
                    shown = [(step, value) for _, step, value in json.load(urlopen(address))]
                except OSError:
                    continue  # The server is still starting.
        finally:
            server.terminate()
    assert shown == expected


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex, as in Debian's texlive-latex-base")
def test_the_latex_table_compiles(train, tmp_path):
    folders = []
    for name, rate in [("dense_50%", 1e-3), (r"[x]_#$&{}~^\<|>*", 1e-2)]:
        for seed in (1, 2, 3):
            folders.append(tmp_path / f"{name}_seed{seed}")
            train(folders[-1], "--seed", seed, "--lr", rate)
            run("pathvg", "eval", "--checkpoint", folders[-1])
    table = run("pathvg", "compare", *folders, "--format", "latex", "--metrics", "Mean_iou").stdout
    assert r"dense\_50\% & 3" in table
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\begin{document}" + table + r"\end{document}")
    run("pdflatex", "-halt-on-error", "-no-shell-escape", "-output-directory", tmp_path, tmp_path / "paper.tex")
