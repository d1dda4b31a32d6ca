import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def programs_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATHVG_BIN"] + os.pathsep + os.environ["PATH"])


@pytest.fixture
def outside():
    """Other people's data, which the project does not hold.

    data/refpath/test{A,B}.jsonl                 RefPath's test rows
    data/refpath/converted_test{A,B}.pth         The released converter's output for them, with --image_base images
    data/refpath/authors/refpath_test{A,B}.pth   The authors' split files
    data/reports/reg2025-train.json              The training reports of the REG 2025 challenge
    data/questions/WsiVQA_test.json              WSI-VQA's test questions
    data/colon/                                  The colon set: slides/, test.jsonl and test_questions.json
    data/slides/                                 OpenSlide's cmu-1-small-region.svs, a copy with more levels
                                                 (.pyramid.svs), and a QuPath 0.5 export, qupath05.geojson
    reference/transcp_predictions.jsonl          Rows with the expected_box that the released code predicts from the
                                                 generated weights, and their images
    """
    if "PATHVG_TEST_DATA" not in os.environ:
        pytest.skip("PATHVG_TEST_DATA is not set")
    return Path(os.environ["PATHVG_TEST_DATA"])
