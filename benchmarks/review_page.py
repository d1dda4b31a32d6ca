"""Times the review page in Chromium: from a key that accepts a region until the next one has been painted.

Run it with `./run browser python benchmarks/review_page.py`. The browser tests use its first two functions too.
"""

import argparse
import contextlib
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Playwright, sync_playwright

from runs import PATHVG, pathvg
from simulated_viewer import Viewer, read_structures

# Two frames after the page has said that it is ready, the first of them has been painted.
TIME_ONE_DECISION = """async () => {
  const start = performance.now();
  const isReady = () => document.body.getAttribute("aria-busy") === "false";
  document.dispatchEvent(new KeyboardEvent("keydown", {key: "a"}));
  await new Promise((done) => {
    new MutationObserver(() => isReady() && done()).observe(document.body, {attributes: true});
  });
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  return performance.now() - start;
}"""


def launch_chromium(playwright: Playwright) -> Browser:
    """The system's Chromium or Chrome, or else the one that `playwright install chromium` fetched."""
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    return playwright.chromium.launch(executable_path=next(found, None))


@contextlib.contextmanager
def review_server(folder: Path) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """Gives the process and its address, and kills it at the end."""
    with subprocess.Popen([PATHVG, "review", folder], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def write_viewing(work: Path) -> Path:
    slide = work / "slide.tif"
    if not slide.exists():
        pathvg("synth", "--slide", slide, "--slide_width", 32768, "--slide_height", 24576, "--density", 0.05)
    viewer = Viewer(seed=0)
    for _, box in read_structures(slide.with_suffix(".geojson")):
        viewer.examine(box)
    viewer.write(work / "log.tsv")
    shutil.rmtree(work / "viewed", ignore_errors=True)
    pathvg("viewing", "--log", work / "log.tsv", "--slide", slide, "--output_dir", work / "viewed")
    return work / "viewed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("runs/review"))
    folder = write_viewing(parser.parse_args().work)
    print("pause before each key\tdecisions\tmedian ms\tslowest ms")
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        for pause in (500, 0):
            (folder / "review.jsonl").unlink(missing_ok=True)
            with review_server(folder) as (_, address):
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.goto(address)
                page.wait_for_selector("body[aria-busy=false]")
                times = []
                while page.locator("#notice").is_hidden():
                    page.wait_for_timeout(pause)
                    times.append(page.evaluate(TIME_ONE_DECISION))
            print(f"{pause} ms\t{len(times)}\t{statistics.median(times):.0f}\t{max(times):.0f}")


if __name__ == "__main__":
    main()
