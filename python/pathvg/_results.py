"""What the commands return. Each result is a list of rows, which `pandas.DataFrame` takes as it is."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

Row = dict[str, Any]

MOST_ROWS_SHOWN = 20


class Table(list[Row]):
    """A list of rows, each a dict from a column's name to its value.

    Attributes:
        details: The command's whole result, as the pathvg program gives it in JSON; empty if the rows say it all.
    """

    def __init__(self, rows: Iterable[Row] = (), columns: Sequence[str] = (), details: Row | None = None) -> None:
        super().__init__(rows)
        self._columns = list(columns)
        self.details = details or {}

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self._columns, *(key for row in self for key in row)]))

    def to_pandas(self) -> Any:
        """The same as `pandas.DataFrame(table)`, except that a table without rows keeps its columns."""
        import pandas

        return pandas.DataFrame(self, columns=self.columns)

    def _repr_html_(self) -> str:
        def line(tag: str, values: Iterable[object]) -> str:
            texts = (f"{value:.6g}" if isinstance(value, float) else str(value) for value in values)
            return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"

        columns = self.columns
        rows = [
            line("td", ("" if row.get(key) is None else row[key] for key in columns)) for row in self[:MOST_ROWS_SHOWN]
        ]
        rest = f"<p>and {len(self) - len(rows)} more rows</p>" if len(self) > len(rows) else ""
        return f"<table>{line('th', columns)}{''.join(rows)}</table>{rest}"


def scalars_of(values: Row, prefix: str = "") -> Row:
    return {prefix + key: value for key, value in values.items() if not isinstance(value, dict | list)}


def flat_metrics(row: Row) -> Row:
    """A row of metrics.jsonl, with the scores of a validation as val/Acc@0.50 and so on."""
    return scalars_of(row) | scalars_of(row.get("val", {}), "val/")


def rows_of(table: Row) -> list[Row]:
    return [dict(zip(table["columns"], values, strict=True)) for values in table["rows"]]


def corners_of(box: Sequence[float], prefix: str = "") -> Row:
    return {prefix + name: value for name, value in zip(("x1", "y1", "x2", "y2"), box, strict=True)}


def interval_of(interval: Sequence[float] | None, name: str = "Acc@0.50") -> Row:
    return {f"{name}_low": interval[0], f"{name}_high": interval[1]} if interval else {}


def rows_of_scores(result: Row) -> list[Row]:
    """The rows of whichever kind of result `pathvg score` gave."""
    if "slots" in result:
        figures = [(name, result["count"], result[name], ends) for name, ends in result["intervals"].items()]
        figures += [(name, slot["count"], slot["accuracy"], slot["interval"]) for name, slot in result["slots"].items()]
        return [
            {"name": name, "count": n, "value": value, "low": low, "high": high}
            for name, n, value, (low, high) in figures
        ]
    if "columns" in result:
        return [
            {"column": name, "coverage": column["coverage"], "empty_cells": policy} | scalars_of(column[policy])
            for name, column in result["columns"].items()
            for policy in ("dropped", "negative", "wrong")
        ]
    if "coverage" in result:
        return [scalars_of(result)]
    return [{"text": text} | scalars_of(scores) for text, scores in result.get("by_text", {}).items()]


class Training(Table):
    """A row for each logged step. It also stands for the run's folder, wherever a path is asked for.

    Attributes:
        folder: The run's folder.
        best_checkpoint: The model that scored best in validation.
        last_checkpoint: The latest model, from which the run can go on.
        steps: The number of steps made in all.
    """

    def __init__(self, result: Row) -> None:
        super().__init__(map(flat_metrics, result["metrics"]))
        self.best_checkpoint = Path(result["best_checkpoint"])
        self.last_checkpoint = Path(result["last_checkpoint"])
        self.folder = self.last_checkpoint.parent
        self.steps: int = result["steps"]

    def __fspath__(self) -> str:
        return str(self.folder)


class Evaluation(Table):
    """A row for each split, with its scores as fractions and the 95% interval of its Acc@0.50, or of PQ and F1.

    Attributes:
        predictions: A row for each row of the splits, with the true box, the predicted one and their IoU.
        by: A row for each split, key and value, if `by` named keys.
        details: The contents of eval_results.json.
    """

    def __init__(self, result: Row) -> None:
        results = result["results"]
        super().__init__(details=results)
        for split, scores in results["splits"].items():
            text_alone = scalars_of(results.get("text_alone", {}).get(split, {}), "text_alone/")
            interval: Row = {}
            for name in ("Acc@0.50", "PQ", "F1"):
                interval |= interval_of(results["intervals"][split].get(name), name)
            self.append({"split": split} | scalars_of(scores) | interval | text_alone)
        self.predictions = Table(
            {"split": split} | scalars_of(row) | corners_of(row["bbox"]) | corners_of(row["pred_box"], "pred_")
            for split, rows in result["predictions"].items()
            for row in rows
        )
        self.by = Table(
            {"split": split, "key": key, "value": value} | scalars_of(scores) | interval_of(scores.get("interval"))
            for key, splits in results.get("by", {}).items()
            for split, strata in splits.items()
            for value, scores in strata.items()
        )


class Search(Table):
    """A row for each region found, as in regions.csv. Boxes are in level-0 pixels.

    Attributes:
        summary: The counts, with a row for each slide, text and outline, as in summary.csv.
        slides: A row for each slide, with its status, its cautions, and its error if it failed wholly or in part.
    """

    def __init__(self, result: Row) -> None:
        super().__init__(rows_of(result["regions"]), result["regions"]["columns"])
        self.summary = Table(rows_of(result["summary"]))
        self.slides = Table(result["slides"])


class Teaching(Table):
    """A row for each class, with its number of examples. It also stands for the taught model's path.

    Attributes:
        checkpoint: The taught model.
        accuracy: The share of the examples that are named rightly when they are left out.
        unmatched: A row for each example that matches no object, with the reason.
    """

    def __init__(self, result: Row) -> None:
        super().__init__(result["classes"], details=result)
        self.checkpoint = Path(result["checkpoint"])
        self.accuracy: float = result["accuracy"]
        self.unmatched = Table(rows_of(result["unmatched"]), result["unmatched"]["columns"])

    def __fspath__(self) -> str:
        return str(self.checkpoint)


class Comparison(Table):
    """A row for each recipe, split and metric, in fractions. `print` shows it as the pathvg program does.

    Attributes:
        markdown: The table for a Markdown page, in percent.
        latex: The table for a paper, in percent.
    """

    def __init__(self, result: Row) -> None:
        super().__init__(result["results"]["scores"], details=result["results"])
        self._text: str = result["text"]
        self.markdown: str = result["markdown"]
        self.latex: str = result["latex"]

    def __str__(self) -> str:
        return self._text
