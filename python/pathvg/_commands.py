"""A function for each command of the pathvg program."""

import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Unpack

from pathvg import _settings
from pathvg._errors import InputError
from pathvg._options import with_options_of
from pathvg._results import (
    Comparison,
    Evaluation,
    Row,
    Search,
    Table,
    Teaching,
    Training,
    corners_of,
    rows_of_scores,
    scalars_of,
)
from pathvg._running import run

logger = logging.getLogger("pathvg")


def report_failed_slides(slides: list[Row]) -> None:
    """One bad slide must not cost a cohort its results, so only the failure of all is an exception."""
    errors = [slide["error"] for slide in slides if slide["error"]]
    if all(slide["status"] == "failed" for slide in slides):
        raise InputError("\n".join(errors[:10]))
    if errors:
        logger.warning("%d of %d slides failed, wholly or in part; the first: %s", len(errors), len(slides), errors[0])


@with_options_of("train")
def train(*, callback: Callable[[Row], object] | None = None, **settings: Unpack[_settings.Train]) -> Training:
    """Trains a model, or goes on with the run that is in `output_dir`.

    `callback` gets each logged row, on the calling thread, while training waits. If it raises an exception, or if you
    press Ctrl-C, the run is saved before the exception reaches you. The same call then goes on from there.
    """
    return Training(run("train", settings, callback))


@with_options_of("eval")
def evaluate(checkpoint: str | os.PathLike[str] | None = None, **settings: Unpack[_settings.Evaluate]) -> Evaluation:
    """Scores a checkpoint, or another tool's predictions, and writes the results as `pathvg eval` does."""
    return Evaluation(run("eval", {**settings, "checkpoint": checkpoint}))


@with_options_of("compare")
def compare(
    *runs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]], **settings: Unpack[_settings.Compare]
) -> Comparison:
    """Gives the mean and the deviation of evaluated runs that differ only by seed or fold, and paired differences."""
    given = (one for one in (*runs, settings.get("run")) if one is not None)
    folders = [folder for one in given for folder in ([one] if isinstance(one, str | os.PathLike) else one)]
    return Comparison(run("compare", {**settings, "run": folders}))


@with_options_of("predict")
def predict(**settings: Unpack[_settings.Predict]) -> Table:
    """Asks about image files, and gives a row for each box. For arrays, or for many calls, use a Predictor."""
    result = run("predict", settings)
    for failure in result["failures"]:
        logger.warning(failure)
    rows = (
        {"image": answer["image"], "text": answer["text"], "rank": rank, "score": one["score"]} | corners_of(one["box"])
        for answer in result["answers"]
        for rank, one in enumerate(answer["boxes"], 1)
    )
    return Table(rows, ["image", "text", "rank", "score", "x1", "y1", "x2", "y2"], result)


@with_options_of("search")
def search(**settings: Unpack[_settings.Search]) -> Search:
    """Finds, ranks and counts what texts describe in whole slides. Without `output_dir`, it writes nothing."""
    result = run("search", settings)
    report_failed_slides(result["slides"])
    return Search(result)


@with_options_of("embed")
def embed(**settings: Unpack[_settings.Embed]) -> Table:
    """Writes a file of a foundation encoder's features for each slide, and gives a row for each slide."""
    result = run("embed", settings)
    report_failed_slides(result["slides"])
    return Table(result["slides"], details=result)


@with_options_of("report train")
def report_train(
    *, callback: Callable[[Row], object] | None = None, **settings: Unpack[_settings.ReportTrain]
) -> Training:
    """Learns to write reports, or to classify slides, from their features. It stops and goes on as `train` does."""
    return Training(run("report train", settings, callback))


@with_options_of("report write")
def report_write(**settings: Unpack[_settings.ReportWrite]) -> Table:
    """Writes each slide's report, and gives a row for each. Its `details` have the confidences and the evidence."""
    result = run("report write", settings)
    report_failed_slides(result["slides"])
    rows = (scalars_of(slide) | {"unsure": "; ".join(slide.get("unsure", []))} for slide in result["slides"])
    return Table(rows, details=result)


@with_options_of("ask")
def ask(**settings: Unpack[_settings.Ask]) -> Table:
    """Answers questions about slides, and gives a row for each, with its status and the regions that it cites."""
    answers = run("ask", settings)
    if errors := [answer["error"] for answer in answers if answer["status"] == "failed"]:
        logger.warning("%d of %d questions failed; the first: %s", len(errors), len(answers), errors[0])
    return Table(answers)


@with_options_of("viewing")
def viewing(**settings: Unpack[_settings.Viewing]) -> Table:
    """Turns viewers' logs into inspect and peek actions, and gives a row for each action."""
    result = run("viewing", settings)
    for failure in result["failures"]:
        logger.warning(failure)
    rows = (
        {"slide": slide["slide"]} | scalars_of(action) | corners_of(action["box"]) | scalars_of(action.get("draft", {}))
        for slide in result["slides"]
        for action in slide["actions"]
    )
    return Table(rows, details=result)


@with_options_of("review")
def review(
    folder: str | os.PathLike[str], *, callback: Callable[[str], object] = print, **settings: Unpack[_settings.Review]
) -> Table:
    """Serves the page on which to review a folder's regions, and waits until you press Finish there.

    `callback` gets the page's address. Pass `webbrowser.open` to open it at once. The result has a row for each slide.
    """
    return Table(run("review", {**settings, "folder": folder}, lambda row: callback(row["address"])))


@with_options_of("teach")
def teach(**settings: Unpack[_settings.Teach]) -> Teaching:
    """Teaches a model new classes from a few examples. The result stands for the taught model wherever a path does."""
    return Teaching(run("teach", settings))


@with_options_of("score")
def score(**settings: Unpack[_settings.Score]) -> Table:
    """Scores against the truth.

    Regions give a row for each text, reports one for each score and slot, answers a single row, and diagnoses one for
    each column and policy.
    """
    result = run("score", settings)
    return Table(rows_of_scores(result), details=result)


@with_options_of("info")
def info(checkpoint: str | os.PathLike[str], **settings: Unpack[_settings.Info]) -> Row:
    """Tells what a checkpoint knows, or what a file of features holds."""
    return dict(run("info", {**settings, "checkpoint": checkpoint}))


@with_options_of("export")
def export(**settings: Unpack[_settings.Export]) -> Path:
    """Writes a checkpoint's weights to share, or a review's cases as conversations, and returns the new path."""
    return Path(run("export", settings))


@with_options_of("bench")
def bench(**settings: Unpack[_settings.Bench]) -> Table:
    """Times loading, queries, evaluation and training on this machine, and gives a row for each task."""
    result = run("bench", settings)
    return Table(({"task": task} | figures for task, figures in result.get("tasks", {}).items()), details=result)


@with_options_of("check")
def check(**settings: Unpack[_settings.Check]) -> Table:
    """Looks for faults in a data set, and gives a row for each split. Its `details` list every finding."""
    result = run("check", settings)
    if result["faults"]:
        logger.warning("%d faults would stop training or evaluation; the result's details list them", result["faults"])
    rows = ({"split": split} | scalars_of(facts) for split, facts in result["results"]["splits"].items())
    return Table(rows, details=result["results"] | {"faults": result["faults"]})


@with_options_of("import")
def import_(**settings: Unpack[_settings.Import]) -> Table:
    """Makes a data set from COCO, CSV, VOC, YOLO, parquet, slides, reviews or viewings, with a row for each split."""
    return Table(run("import", settings))


@with_options_of("knowledge")
def knowledge(**settings: Unpack[_settings.Knowledge]) -> Row:
    """Copies a split with sentences that explain each expression's terms, and counts the rows that gained some."""
    return dict(run("knowledge", settings))


@with_options_of("fetch refpath")
def fetch_refpath(**settings: Unpack[_settings.FetchRefpath]) -> Path:
    """Downloads RefPath, and returns its folder."""
    return Path(run("fetch refpath", settings))


@with_options_of("fetch weights")
def fetch_weights(**settings: Unpack[_settings.FetchWeights]) -> list[Path]:
    """Downloads a config's pretrained weights for use offline, and returns their files."""
    return [Path(file) for file in run("fetch weights", settings)]


@with_options_of("synth")
def synth(**settings: Unpack[_settings.Synth]) -> Path:
    """Draws a synthetic data set or slide, and returns its folder or its file."""
    return Path(run("synth", settings))


@with_options_of("jsonl2pth")
def jsonl2pth(**settings: Unpack[_settings.Jsonl2Pth]) -> Row:
    """Converts JSONL annotations to a .pth split, and counts its rows."""
    return dict(run("jsonl2pth", settings))
