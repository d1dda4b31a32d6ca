import pytest
from playwright.sync_api import sync_playwright

from review_page import launch_chromium


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright, launch_chromium(playwright) as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """A page that fails its test if a script throws, opens a dialog, breaks the policy or asks another host."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        own = ("http://127.0.0.1:", "blob:http://127.0.0.1:", "data:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
    assert faults == []
