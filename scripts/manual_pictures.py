"""Draws the manual's pictures of a slide, a question, a report and both reviews, on synthetic tissue.

Run `./run demo`, and then `./run browser python scripts/manual_pictures.py`. It downloads DINOv2-small.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from review_page import launch_chromium, review_server
from runs import pathvg
from simulated_viewer import read_structures

WORK = Path("runs/pictures").resolve()
PICTURES = Path("docs/pictures")
SLIDE = WORK / "case.tif"


class StandIn(BaseHTTPRequestHandler):
    """In place of a language model, it looks twice and then answers. Only the navigator's path is shown."""

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        move = {"action": "answer", "answer": "yes", "evidence": [1, 2]}
        if "[4] Region" not in request:
            move = {"action": "look", "text": "Gland"}
        text = "A stand-in's description." if "image_url" in request else json.dumps(move)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": text}}]}).encode())


def draw_slide(slide: Path, seed: int, side: int, *flags: object) -> None:
    if not slide.exists():
        pathvg("synth", "--slide", slide, "--seed", seed, "--slide_width", side, "--slide_height", side, *flags)


def search_and_ask() -> None:
    draw_slide(WORK / "first.tif", 1, 7168)
    draw_slide(SLIDE, 2, 4096, "--tissue_share", 0.75, "--density", 0.6)
    if not (WORK / "set").exists():
        pathvg("import", "--slide", WORK / "first.tif", "--output_dir", WORK / "set")
    tuning = ["--config", "finetune.json", "--init_from", "runs/demo/model"]
    pathvg("train", *tuning, "--data_root", WORK / "set", "--output_dir", WORK / "mine")
    common = ["--checkpoint", WORK / "mine", "--slide", SLIDE]
    pathvg("search", *common, "--text", "Gland", "--output_dir", WORK / "found")
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        model = ["--endpoint", f"http://127.0.0.1:{server.server_port}", "--llm", "stand-in"]
        pathvg("ask", *common, *model, "--question", "Is there a gland?", "--output_dir", WORK / "asked")
        server.shutdown()


def write_report() -> None:
    reports = []
    for seed in range(10, 70):
        slide = WORK / "slides" / f"case{seed}.tif"
        draw_slide(slide, seed, 2048, "--tissue_share", 1, "--density", 0.2)
        has_nest = any(name == "Tumor nest" for name, _ in read_structures(slide.with_suffix(".geojson")))
        reports.append(
            {"id": slide.name, "report": f"Synthetic, biopsy;\n  {'Tumor nest' if has_nest else 'No tumor'}"}
        )
    (WORK / "reports.json").write_text(json.dumps(reports))
    encoder = ["--encoder", "facebook/dinov2-small", "--tile_size", 256, "--magnification", 10]
    pathvg("embed", *encoder, "--slide", WORK / "slides", "--output_dir", WORK / "features")
    learning = ["--reports", WORK / "reports.json", "--features", WORK / "features"]
    pathvg("report", "train", *learning, "--output_dir", WORK / "reporter")
    pathvg("report", "write", "--checkpoint", WORK / "reporter", "--slide", SLIDE, "--output_dir", WORK / "written")


def photograph(page: Page, source: Path, shown: str, name: str) -> None:
    """Keeps only some elements of a page, in a square of the viewport's size."""
    page.goto(source.as_uri())
    page.evaluate("(shown) => document.body.replaceChildren(...document.querySelectorAll(shown))", shown)
    page.add_style_tag(content="body { padding: 0 } .report { font-size: 26px; margin: 0 } svg { max-height: 100vh }")
    page.add_style_tag(content=".report + .map svg { max-height: calc(100vh - 96px) } figcaption { display: none }")
    page.screenshot(path=PICTURES / name, quality=80)


def photograph_field(page: Page) -> None:
    pathvg("synth", "--outlines", "--output_dir", WORK / "cells", "--train_images", 1, "--image_size", 768)
    field = ["--slide", WORK / "cells" / "images" / "train_00000.jpg", "--mpp", 0.5]
    pathvg("search", "--checkpoint", "nuclei", *field, "--output_dir", WORK / "nuclei")
    with review_server(WORK / "nuclei") as (_, address):
        page.goto(address)
        page.wait_for_selector("#field[data-whole=true]")
        page.wait_for_selector("#classes[aria-busy=false]")
        page.screenshot(path=PICTURES / "field.jpg", quality=75)


def main() -> None:
    search_and_ask()
    write_report()
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        page = browser.new_page(viewport={"width": 440, "height": 440})
        photograph(page, WORK / "found" / "report.html", ".charts > figure:first-child", "slide.jpg")
        photograph(page, WORK / "asked" / "pages" / "1.html", ".map", "question.jpg")
        photograph(page, WORK / "written" / "pages" / "case.html", "body > .report, .map", "report.jpg")
        page.set_viewport_size({"width": 1280, "height": 680})
        with review_server(WORK / "found") as (_, address):
            page.goto(address)
            page.wait_for_selector("body[aria-busy=false]")
            page.screenshot(path=PICTURES / "review.jpg", quality=75)
        photograph_field(page)


if __name__ == "__main__":
    main()
