import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def programs_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATHVG_BIN"] + os.pathsep + os.environ["PATH"])


@pytest.fixture
def outside():
    """Other people's data, which the project does not hold; docs/testing.md lists it."""
    if "PATHVG_TEST_DATA" not in os.environ:
        pytest.skip("PATHVG_TEST_DATA is not set")
    return Path(os.environ["PATHVG_TEST_DATA"])
