"""Measures where `pathvg ask` looks, apart from any language model. Run it with `./run python`.

It pieces slides together from 100 of a set's tiles, and asks of each whether it has adenocarcinoma. A stand-in for both
servers answers from the tiles' true diagnoses, so a slide is missed only if the navigator never shows it the tumour.
"""

import argparse
import base64
import io
import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import pathvg
from runs import Row, read_rows

TARGET = "Adenocarcinoma"
TILE = 224
GRID = 10


class StandIn(BaseHTTPRequestHandler):
    """As the perceptor, it sees the target in a crop that is at least half made of it.

    As the executor, it says yes once a description has named it, and otherwise looks on until its crops are used up.
    """

    pixels: Any = None
    is_target: Any = None

    def describe(self, address: str, prompt: str) -> str:
        x1, x2, y1, y2 = map(int, re.findall(r"x (\d+) to (\d+) and y (\d+) to (\d+)", prompt)[0])
        shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))), float)
        if np.abs(shown - self.pixels[y1:y2, x1:x2]).mean() > 8:
            raise ValueError("the picture is not of the place that the prompt names")
        return "MALIGNANT glands." if self.is_target[y1:y2, x1:x2].mean() >= 0.5 else "Other tissue."

    def decide(self, prompt: str) -> str:
        if found := re.findall(r"^\[(\d+)\].*MALIGNANT", prompt, re.MULTILINE):
            return json.dumps({"action": "answer", "answer": "yes", "evidence": list(map(int, found))})
        if '"action": "look"' in prompt:
            return json.dumps({"action": "look", "text": TARGET})
        return json.dumps({"action": "answer", "answer": "no", "evidence": [1]})

    def do_POST(self) -> None:
        content = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0]["content"]
        is_text = isinstance(content, str)
        text = self.decide(content) if is_text else self.describe(content[0]["image_url"]["url"], content[1]["text"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": text}}]}).encode())

    def log_message(self, *_: object) -> None:
        pass


def piece_together(data: Path, rows: list[Row], targets: int, draw: random.Random) -> None:
    """Gives the stand-in a new slide. A split with fewer than 100 other tiles repeats some."""
    others = [row for row in rows if row["expression"][0] != TARGET]
    tiles = draw.sample([row for row in rows if row not in others], targets)
    tiles += draw.sample(others * (1 + GRID**2 // len(others)), GRID**2 - targets)
    draw.shuffle(tiles)
    pictures = np.array([Image.open(data / row["image"]).crop(row["bbox"]) for row in tiles])
    StandIn.pixels = pictures.reshape(GRID, GRID, TILE, TILE, 3).swapaxes(1, 2).reshape(GRID * TILE, GRID * TILE, 3)
    marks = np.array([row["expression"][0] == TARGET for row in tiles]).reshape(GRID, GRID)
    StandIn.is_target = marks.repeat(TILE, 0).repeat(TILE, 1)


def write_random_regions(path: Path, draw: random.Random) -> Path:
    """Whole tiles, which favours chance: a crop that straddles tiles shows less of any."""
    features = []
    for place in draw.sample(range(GRID**2), 10):
        x, y = place % GRID * TILE, place // GRID * TILE
        ring = [[x, y], [x + TILE, y], [x + TILE, y + TILE], [x, y + TILE], [x, y]]
        features.append({"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}})
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, nargs="?", help="without it, only random crops are tried")
    parser.add_argument("--data", type=Path, required=True, help="a set with a row for each tile")
    parser.add_argument("--work", type=Path, required=True, help="a new folder")
    parser.add_argument("--split", default="test")
    parser.add_argument("--slides", type=int, default=60, help="a quarter of them have no adenocarcinoma")
    parser.add_argument("--tile_size", type=int, default=896, help="by default the side of the training images")
    parser.add_argument("--threads", type=int, default=0)
    args = parser.parse_args()
    args.work.mkdir(parents=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    rows, draw = read_rows(args.data / f"{args.split}.jsonl"), random.Random(0)
    said_yes: dict[tuple[str, bool], list[bool]] = {}
    for number in range(args.slides):
        piece_together(args.data, rows, number % 4, draw)
        Image.fromarray(StandIn.pixels).save(slide := args.work / f"{number}.bmp")
        model = {"checkpoint": args.checkpoint, "tile_size": args.tile_size, "threads": args.threads}
        trials: list[tuple[str, Any]] = [("navigator", model)] if args.checkpoint else []
        # One draw of random crops for each slide would leave the baseline uncertain by a third of its value.
        for repeat, chance in enumerate([draw] + [random.Random(1 + number)] * 9):
            regions = write_random_regions(args.work / f"{number}-{repeat}.geojson", chance)
            trials.append(("random", {"regions": regions}))
        for trial, (name, navigator) in enumerate(trials):
            [answer] = pathvg.ask(
                slide=slide,
                question="Is adenocarcinoma present?",
                choice=["yes", "no"],
                crop_size=TILE,
                endpoint=f"http://127.0.0.1:{server.server_port}",
                llm="stand-in",
                output_dir=args.work / f"{number}-{trial}",
                **navigator,
            )
            if answer["status"] != "answered":
                raise RuntimeError(answer)
            said_yes.setdefault((name, number % 4 > 0), []).append(answer["Answer"] == "yes")
    for (name, has_target), answers in sorted(said_yes.items()):
        print(f"{name}: yes for {sum(answers)} of {len(answers)} trials {'with' if has_target else 'without'} it")


if __name__ == "__main__":
    main()
