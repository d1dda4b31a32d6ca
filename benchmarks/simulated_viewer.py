"""A simulated pathologist, whose viewings are written as QuPath 0.4 and later would record them."""

import json
import random
from pathlib import Path

Box = tuple[float, float, float, float]

CANVAS = (1200, 800)
HEADER = "Timestamp\tX\tY\tWidth\tHeight\tCanvas width\tCanvas height\tDownsample factor\tRotation\tCursor X\tCursor Y"
OVERLOOKED_SHARE = 0.1
DETOUR_CHANCE = 0.25
# The most by which a view misses its structure's centre, as a share of the view's size.
JITTER = 0.15


def centre_of(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def read_structures(geojson: Path) -> list[tuple[str, Box]]:
    """The class and the box of each structure that `pathvg synth --slide` drew."""
    structures = []
    for feature in json.loads(geojson.read_text())["features"]:
        (x1, y1), _, (x2, y2), *_ = feature["geometry"]["coordinates"][0]
        structures.append((feature["properties"]["classification"]["name"], (x1, y1, x2, y2)))
    return structures


class Viewer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.rows = [HEADER]
        self.milliseconds = 0
        self.centre = (0.0, 0.0)

    def show(self, x: float, y: float, downsample: float, seconds: float) -> None:
        width, height = (round(side * downsample) for side in CANVAS)
        view = [round(x - width / 2), round(y - height / 2), width, height, *CANVAS, downsample, 0.0, -1, -1]
        self.rows.append("\t".join(map(str, [self.milliseconds, *view])))
        self.milliseconds += round(1000 * seconds)
        self.centre = (x, y)

    def travel_to(self, x: float, y: float) -> None:
        from_x, from_y = self.centre
        for step in range(1, 5):
            self.show(from_x + (x - from_x) * step / 4, from_y + (y - from_y) * step / 4, 6, 0.2)

    def examine(self, box: Box) -> None:
        """Goes there, holds the view or drifts about, and sometimes zooms in all the way."""
        downsample = round(self.random.uniform(1.6, 2.4), 2)
        x, y = centre_of(box)
        reach_x, reach_y = (JITTER * side * downsample for side in CANVAS)
        near_x, near_y = x + self.random.uniform(-reach_x, reach_x), y + self.random.uniform(-reach_y, reach_y)
        self.travel_to(near_x, near_y)
        if self.random.random() < 0.7:
            self.show(near_x, near_y, downsample, self.random.uniform(1.2, 5))
        else:
            for _ in range(8):
                self.show(near_x + self.random.gauss(0, 50), near_y + self.random.gauss(0, 50), downsample, 0.4)
        if self.random.random() < 0.4:
            self.show(x, y, 1, self.random.uniform(0.5, 3))

    def write(self, path: Path) -> None:
        self.show(*self.centre, 16, 0)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(self.rows) + "\n")


def simulate_viewing(structures: list[tuple[str, Box]], attended: str, seed: int, log: Path) -> None:
    """Examines most structures of one kind, with detours to others."""
    viewer = Viewer(seed)
    targets = [box for name, box in structures if name == attended]
    others = [box for name, box in structures if name != attended]
    viewer.show(*centre_of(viewer.random.choice(others)), 16, 3)
    while targets:
        nearest = min(targets, key=lambda box: abs(complex(*centre_of(box)) - complex(*viewer.centre)))
        targets.remove(nearest)
        if viewer.random.random() < DETOUR_CHANCE:
            viewer.examine(viewer.random.choice(others))
        if viewer.random.random() >= OVERLOOKED_SHARE:
            viewer.examine(nearest)
    viewer.write(log)
