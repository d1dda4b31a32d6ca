"""Times the field view in Chromium on a finished search: a click until the field is repainted, and the next field.

Run it with `./run browser python benchmarks/field_page.py FOLDER`. It takes its clicks back at the end.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from review_page import launch_chromium, review_server

PAINTED = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  do await frame();
  while (document.body.ariaBusy === "true" || document.getElementById("field").dataset.whole !== "true");
  await frame();
  await frame();
}"""


def milliseconds(page: Page, action: Callable[[], None]) -> float:
    start = time.perf_counter()
    action()
    page.evaluate(PAINTED)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    clicks, fields, counts = [], [], []
    start = time.perf_counter()
    with review_server(Path(sys.argv[1])) as (_, address), sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1600, "height": 900})
        page.goto(address)
        page.evaluate(PAINTED)
        print(f"the first field after {time.perf_counter() - start:.1f} s")
        for step in range(60):
            page.keyboard.press(str(1 + step % 3))
            taken = milliseconds(page, lambda step=step: page.mouse.click(200 + step % 10 * 80, 300 + step % 7 * 50))  # type: ignore[misc]
            if page.locator("#error").is_hidden():
                clicks.append(taken)
                counts.append(taken + milliseconds(page, lambda: page.locator("#classes[aria-busy=false]").wait_for()))
            if step % 6 == 5:
                fields.append(milliseconds(page, lambda: page.keyboard.press("n")))
        for name, times in (("a click", clicks), ("its counts", counts), ("the next field", fields)):
            print(f"{name}: median {statistics.median(times):.0f} ms, at most {max(times):.0f}, of {len(times)}")
        for _ in clicks:
            milliseconds(page, lambda: page.keyboard.press("u"))


if __name__ == "__main__":
    main()
