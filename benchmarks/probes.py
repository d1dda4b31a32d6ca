"""Checks that a model needs both image and text, and that its confidence tells whether a target is there.

A row's kind is the term that its first knowledge sentence explains.
"""

import argparse
import random
from pathlib import Path

from runs import Row, accuracy, predict, read_rows, write_rows


def kind_of(row: Row) -> str:
    return str(row["knowledge"][0].split(" - ")[0])


def with_other_images(rows: list[Row], draw: random.Random) -> list[Row]:
    def others(row: Row) -> list[str]:
        return [r["image"] for r in rows if r["image"] != row["image"] and r["width"] == row["width"]]

    return [row | {"image": draw.choice(others(row))} for row in rows]


def with_other_kinds(rows: list[Row], draw: random.Random) -> list[Row]:
    donors = [draw.choice([other for other in rows if kind_of(other) != kind_of(row)]) for row in rows]
    return [
        row | {"expression": donor["expression"], "knowledge": donor["knowledge"]}
        for row, donor in zip(rows, donors, strict=True)
    ]


def asking_each_image(rows: list[Row], kind: str) -> list[Row]:
    """One row an image, which asks for the kind and notes whether the image has a box of it."""
    knowledge = next(row["knowledge"] for row in rows if kind_of(row) == kind)
    holders = {row["image"] for row in rows if kind_of(row) == kind}
    return [
        row | {"expression": [f"{kind}."], "knowledge": knowledge, "present": image in holders}
        for image, row in {row["image"]: row for row in rows}.items()
    ]


def auroc(rows: list[Row]) -> float:
    present = [row["score"] for row in rows if row["present"]]
    absent = [row["score"] for row in rows if not row["present"]]
    return float(sum((p > a) + (p == a) / 2 for p in present for a in absent) / (len(present) * len(absent)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", type=Path, required=True, help="a JSONL file")
    parser.add_argument("--kind", required=True, help="the kind whose confidence to check")
    args = parser.parse_args()

    def scored(name: str, rows: list[Row]) -> list[Row]:
        return predict(args.checkpoint, args.data, write_rows(args.checkpoint.parent / f"{name}.jsonl", rows))

    rows, draw = read_rows(args.split), random.Random(0)
    asked = scored("presence", asking_each_image(rows, args.kind))
    print(
        f"Acc@0.5 {accuracy(scored('as_given', rows)):.1f},",
        f"with another image {accuracy(scored('other_images', with_other_images(rows, draw))):.1f},",
        f"with another kind's text {accuracy(scored('other_kinds', with_other_kinds(rows, draw))):.1f};",
        f"AUROC {auroc(asked):.3f} ({sum(row['present'] for row in asked)} of {len(asked)} images hold it)",
    )


if __name__ == "__main__":
    main()
