"""The field view in a real Chromium, with the bundled model on synthetic nuclei."""

import csv
import json
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from review_page import review_server
from runs import pathvg, read_rows

HOSTILE = '<img src="x" onerror="alert(2)">'


def read_table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture
def found(tmp_path):
    pathvg("synth", "--outlines", "--output_dir", tmp_path / "cells", "--train_images", 2, "--test_images", 1)
    slides = [word for name in ("00000", "00001") for word in ("--slide", tmp_path / f"cells/images/train_{name}.jpg")]
    pathvg("search", "--checkpoint", "nuclei", *slides, "--mpp", 0.5, "--output_dir", tmp_path / "found")
    return tmp_path / "found"


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#classes")).to_have_attribute("aria-busy", "false")


def on_screen(page, cell):
    view = json.loads(page.locator("#field").get_attribute("data-view"))
    frame = page.locator("#field").bounding_box()
    x, y = ((float(cell[axis]) - view[axis]) * view["zoom"] for axis in "xy")
    return frame["x"] + frame["width"] / 2 + x, frame["y"] + frame["height"] / 2 + y


def click(page, cell, **options):
    page.mouse.click(*on_screen(page, cell), **options)
    settle(page)


def add_class(page, name):
    page.fill("#class-name", name)
    page.keyboard.press("Enter")
    settle(page)


def shown_counts(page):
    rows = [row.locator("td").all_inner_texts() for row in page.locator("#classes tr").all()]
    return {name.strip().rstrip("0123456789").strip(): int(count.split()[0]) for name, _, count in rows}


def by_size(found):
    cells = read_table(found / "train_00000/regions.csv")
    inner = [cell for cell in cells if all(40 < float(cell[axis]) < 216 for axis in "xy")]
    return len(cells), sorted(inner, key=lambda cell: float(cell["area_um2"]))


def test_clicks_teach_classes_outlast_a_kill_and_reach_the_tables_and_the_saved_model(page, found, tmp_path):
    total, cells = by_size(found)
    with review_server(found) as (server, address):
        page.goto(address)
        settle(page)
        for name, some in (("Small", cells[:4]), (HOSTILE, cells[-4:])):
            add_class(page, name)
            for cell in some:
                click(page, cell)
        assert len(read_rows(found / "train_00000/clicks.jsonl")) == 8
        counts = shown_counts(page)
        assert counts["Small"] + counts[HOSTILE] == total
        assert min(counts["Small"], counts[HOSTILE]) > 10
        server.kill()
    with review_server(found) as (server, address):
        page.goto(address)
        settle(page)
        assert shown_counts(page) == counts
        page.keyboard.press("6")
        page.fill("#class-name", "Large")
        page.click("#rename-class")
        settle(page)
        click(page, cells[6], button="right")
        click(page, cells[7], button="right")
        page.keyboard.press("u")
        settle(page)
        page.keyboard.down("Shift")
        click(page, cells[6])
        page.keyboard.up("Shift")
        click(page, cells[8], button="right")
        counts = shown_counts(page)
        assert counts["Small"] + counts["Large"] == total - 1
        page.click("#save")
        expect(page.locator("#notice")).to_contain_text("Saved")
        page.click("#finish")
        assert server.wait(60) == 0
    summary = {(row["slide"], row["text"]): int(row["count"]) for row in read_table(found / "summary.csv")}
    assert {text for _, text in summary} == {"Small", "Large"}
    assert [summary["train_00000", text] for text in ("Small", "Large")] == [counts["Small"], counts["Large"]]
    other = ["--slide", tmp_path / "cells/images/train_00001.jpg", "--mpp", 0.5, "--output_dir", tmp_path / "other"]
    pathvg("search", "--checkpoint", found / "taught", *other)
    assert all(
        summary["train_00001", row["text"]] == int(row["count"]) for row in read_table(tmp_path / "other/summary.csv")
    )
    moved = (tmp_path / "cells/images").rename(tmp_path / "moved")
    again = ["--checkpoint", found / "taught", "--examples", found, "--slide", moved, "--output_dir", tmp_path / "mine"]
    assert [one["examples"] for one in json.loads(pathvg("teach", *again, "--json"))["classes"]] == [4, 4]


def test_a_slide_of_a_cohort_opens_with_the_others_and_a_lost_sentence_keeps_its_row(page, found, tmp_path):
    _, cells = by_size(found)
    with review_server(found / "train_00000") as (server, address):
        page.goto(address)
        settle(page)
        expect(page.locator("#slides option")).to_have_count(2)
        for name, some in (("Small", cells[:4]), ("Large", cells[-4:]), ("Rare", cells[5:6])):
            add_class(page, name)
            for cell in some:
                click(page, cell)
        page.click("#save")
        expect(page.locator("#error")).to_contain_text('"Rare" would be left out')
        page.click("#finish")
        assert server.wait(60) == 0
    slides = [word for name in ("00000", "00001") for word in ("--slide", tmp_path / f"cells/images/train_{name}.jpg")]
    lost = "Nucleus within 9 um of Epithelial cell"
    pathvg("search", "--checkpoint", "nuclei", *slides, "--mpp", 0.5, "--text", lost, "--output_dir", found)
    rows = [row for row in read_table(found / "summary.csv") if row["slide"] == "train_00001"]
    assert {row["text"]: row["count"] != "" for row in rows} == {"Small": True, "Large": True, lost: False}


def test_dragging_moves_the_slide_and_is_no_click(page, found):
    _, cells = by_size(found)
    with review_server(found) as (_, address):
        page.goto(address)
        settle(page)
        expect(page.locator("#field")).to_have_attribute("data-whole", "true")
        x, y = on_screen(page, cells[0])
        page.mouse.move(x, y)
        page.mouse.wheel(0, -100)
        page.mouse.down()
        page.mouse.move(x + 40, y + 20, steps=4)
        page.mouse.up()
        settle(page)
        assert on_screen(page, cells[0]) == pytest.approx((x + 40, y + 20), abs=2)
        assert not (found / "train_00000/clicks.jsonl").exists()
        page.click("#save")
        expect(page.locator("#error")).to_contain_text("Nothing has been learnt")


def test_requests_without_the_token_or_from_another_page_are_refused(found):
    with review_server(found) as (_, address):
        base, token = address.split("/?")
        body = b'{"action": "add", "x": 9, "y": 9, "text": "A"}'
        for request in (
            urllib.request.Request(f"{base}/slides/0/tiles/0/0/0.jpg"),
            urllib.request.Request(f"{base}/slides/0/clicks?{token}", body, {"Origin": "http://example.invalid"}),
        ):
            with pytest.raises(urllib.error.HTTPError, match="403"):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    assert not (found / "train_00000/clicks.jsonl").exists()
