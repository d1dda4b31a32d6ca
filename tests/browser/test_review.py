"""The review page in a real Chromium, on a synthetic slide and a synthetic log."""

import json
import re

import pytest
from playwright.sync_api import expect

from review_page import review_server
from runs import pathvg, read_rows

# In the order of review, which is that of the time for which they were held.
BOXES = [
    [200, 200, 800, 600],
    [2600, 300, 3200, 700],
    [5000, 300, 5600, 700],
    [600, 3200, 1200, 3600],
    [4800, 3300, 5400, 3700],
]
HOSTILE = '<script>alert(1)</script><img src="x" onerror="alert(2)">'


@pytest.fixture
def viewed(tmp_path):
    slide = tmp_path / "<b>case.tif"
    pathvg("synth", "--slide", slide, "--slide_width", 6144, "--slide_height", 4096, "--tissue_share", 1)
    rows = [
        f"{time},{','.join(map(str, box))},2"
        for time, box in zip([0, 2, 5, 9, 14, 20], [*BOXES, BOXES[0]], strict=True)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["time,x1,y1,x2,y2,downsample", *rows]))
    pathvg("viewing", "--log", tmp_path / "log.csv", "--slide", slide, "--output_dir", tmp_path / "viewed")
    return tmp_path / "viewed"


def expect_region(page, number):
    expect(page.locator("#region-title")).to_have_text(f"Region {number} of 5")
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def on_screen(page, number, x, y):
    """Where a point of the slide is, in the picture of a region, whose margin is a quarter of its 600 pixels."""
    local = [x - BOXES[number - 1][0] + 150, y - BOXES[number - 1][1] + 150]
    script = "(svg, [x, y]) => { const p = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()); return [p.x, p.y]; }"
    return page.locator("#region").evaluate(script, local)


def drag(page, number, start, end):
    page.mouse.move(*on_screen(page, number, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, number, *end), steps=3)
    page.mouse.up()


def rows_on_slide(data_set):
    """Each row's text and its box in level-0 pixels. A negative row gives its tile's box."""
    rows = []
    for row in read_rows(data_set / "train.jsonl"):
        x, y, width = map(int, re.search(r"_x(\d+)_y(\d+)_w(\d+)", row["image"]).groups())
        box = row["bbox"] or [0, 0, row["width"], row["height"]]
        corners = [
            round(origin + value * width / row["width"]) for origin, value in zip([x, y, x, y], box, strict=True)
        ]
        rows.append((row["expression"][0], row["bbox"] is not None, corners))
    return rows


def test_every_decision_outlasts_a_kill_and_becomes_its_row(page, viewed, tmp_path):
    with review_server(viewed) as (server, address):
        page.goto(address)
        expect_region(page, 1)
        page.keyboard.press("a")
        expect_region(page, 2)
        assert len(read_rows(viewed / "review.jsonl")) == 1

        # While a text is being typed, its letters are no shortcuts.
        page.keyboard.press("e")
        page.keyboard.type("A rare gland")
        page.keyboard.press("Enter")
        expect_region(page, 3)

        drag(page, 3, (5300, 500), (5250, 540))
        drag(page, 3, (5550, 740), (5400, 650))
        page.locator("#text").fill(HOSTILE)
        page.locator("#accept").click()
        expect_region(page, 4)

        page.keyboard.press("a")
        expect_region(page, 5)
        page.keyboard.press("u")
        expect_region(page, 4)
        expect(page.locator("#counts")).to_have_text("3 accepted · 0 rejected · 2 to go")
        page.keyboard.press("r")
        expect_region(page, 5)

        server.kill()
        server.wait()
        page.locator("#text").fill("Typed too late")
        page.locator("#accept").click()
        expect(page.locator("#error")).to_contain_text("does not answer")
        expect(page.locator("#text")).to_have_value("Typed too late")

    with review_server(viewed) as (server, address):
        page.goto(address)
        expect_region(page, 5)
        expect(page.locator("#counts")).to_have_text("3 accepted · 1 rejected · 1 to go")
        earlier = [(4, "rejected", ""), (3, "accepted", HOSTILE), (2, "accepted", "A rare gland"), (1, "accepted", "")]
        for number, verdict, text in earlier:
            page.keyboard.press("b")
            expect_region(page, number)
            expect(page.locator("#verdict")).to_have_text(verdict)
            expect(page.locator("#text")).to_have_value(text)
        page.locator("#finish").click()
        expect(page.locator("#notice")).to_contain_text("has ended")
        assert server.wait(timeout=60) == 0

    lines = read_rows(viewed / "review.jsonl")
    assert [line["verdict"] for line in lines] == ["accepted"] * 4 + ["undone", "rejected"]
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]{12}Z", line["time"]) for line in lines)
    assert lines[1]["seconds"] > 0
    assert lines[2]["box"] == pytest.approx([4950, 340, 5400, 650], abs=2)

    pathvg("import", "--review", viewed, "--output_dir", tmp_path / "set")
    rows = rows_on_slide(tmp_path / "set")
    looked_at = "Where a pathologist would look"
    targets = [(looked_at, True, BOXES[0]), ("A rare gland", True, BOXES[1]), (HOSTILE, True, lines[2]["box"])]
    assert sorted(row for row in rows if row[1]) == sorted(targets)
    [(text, _, tile)] = [row for row in rows if not row[1]]
    assert text == looked_at
    assert all(tile[i] <= BOXES[3][i] and BOXES[3][i + 2] <= tile[i + 2] for i in (0, 1))


def test_the_keyboard_alone_changes_a_box_and_undo_keeps_the_edits(page, viewed):
    with review_server(viewed) as (_, address):
        page.goto(address)
        expect_region(page, 1)
        # A step is a hundredth of the picture's 900 pixels.
        for key in ["ArrowUp", "0", "ArrowRight", "ArrowDown", "Shift+ArrowLeft", "Shift+ArrowLeft", "w"]:
            page.keyboard.press(key)
        page.keyboard.type("Dark")
        for key in ["Escape", "a"]:
            page.keyboard.press(key)
        expect_region(page, 2)
        page.keyboard.press("Control+z")
        expect_region(page, 1)
        expect(page.locator("#reason")).to_have_value("Dark")
        expect(page.locator("#undo")).to_be_disabled()
        page.keyboard.press("a")
        expect_region(page, 2)
    first, _, second = read_rows(viewed / "review.jsonl")
    assert first["box"] == second["box"] == [209, 209, 791, 609]


def test_shift_draws_a_new_box_and_a_click_moves_only_the_high_power_view(page, viewed):
    with review_server(viewed) as (_, address):
        page.goto(address)
        expect_region(page, 1)
        for view in ("#slide", "#region", "#high-power"):
            expect(page.locator(f"{view} image")).to_have_attribute("href", re.compile("^blob:"))
        page.keyboard.down("Shift")
        drag(page, 1, (600, 500), (400, 250))
        page.keyboard.up("Shift")
        with page.expect_request(re.compile("regions/1/high_power")) as request:
            page.mouse.click(*on_screen(page, 1, 700, 300))
        place = re.search(r"x=([\d.]+)&y=([\d.]+)", request.value.url).groups()
        assert list(map(float, place)) == pytest.approx([700, 300], abs=2)
        expect_region(page, 1)
        page.keyboard.press("a")
        expect_region(page, 2)
    assert read_rows(viewed / "review.jsonl")[0]["box"] == pytest.approx([400, 250, 600, 500], abs=2)


def test_an_impression_is_saved_without_a_decision(page, viewed):
    with review_server(viewed) as (_, address):
        page.goto(address)
        expect_region(page, 1)
        page.keyboard.press("i")
        page.keyboard.type("Benign")
        with page.expect_response(re.compile("impression")):
            page.keyboard.press("Enter")
    with review_server(viewed) as (server, address):
        page.goto(address)
        expect_region(page, 1)
        expect(page.locator("#impression")).to_have_value("Benign")
        page.locator("#impression").fill("Not so benign")
        page.locator("#finish").click()
        assert server.wait(timeout=60) == 0
    assert [line["impression"] for line in read_rows(viewed / "review.jsonl")] == ["Benign", "Not so benign"]


def test_markup_in_a_draft_or_a_name_stays_text(page, viewed):
    record = json.loads((viewed / "actions.json").read_text())
    record["draft"] = {"impression": HOSTILE, "generated_by": HOSTILE}
    record["actions"][0]["draft"] = {"text": "</textarea>" + HOSTILE, "reason": HOSTILE, "generated_by": HOSTILE}
    (viewed / "actions.json").write_text(json.dumps(record))
    with review_server(viewed) as (_, address):
        page.goto(address)
        expect_region(page, 1)
        expect(page.locator("h1")).to_have_text("<b>case.tif")
        expect(page.locator("#text")).to_have_value("</textarea>" + HOSTILE)
        expect(page.locator("body script, body img, h1 b")).to_have_count(0)
        expect(page.locator("#text-draft")).to_have_text("Generated draft")
        page.locator("#text").fill("My own words")
        expect(page.locator("#text-draft")).to_be_empty()
        expect(page.locator("#reason-draft")).to_have_text("Generated draft")
