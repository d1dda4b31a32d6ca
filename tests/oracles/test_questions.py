"""Scores of answers against pycocoevalcap and Python's difflib, and pathvg ask against a real server."""

import difflib
import json
import random
import socket
import subprocess
import time

import pytest
from helpers import run
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.rouge.rouge import Rouge
from transformers import AutoModelForImageTextToText, AutoProcessor


def scores_of(file, answers, tmp_path):
    rows = zip(json.loads(file.read_text()), answers, strict=True)
    (tmp_path / "answers.json").write_text(json.dumps([question | {"Answer": answer} for question, answer in rows]))
    return json.loads(run("pathvg", "score", "--questions", file, "--predictions", tmp_path, "--json").stdout)


def test_empty_answers_are_all_right_only_by_pathagents_rule(outside, tmp_path):
    scores = scores_of(outside / "data/questions/WsiVQA_test.json", [None] * 735, tmp_path)
    assert [scores[key] for key in ("count", "multiple_choice", "accuracy", "accuracy_pathagent")] == [735, 390, 0, 1]


def test_scores_of_other_questions_answers(outside, tmp_path):
    file = outside / "data/questions/WsiVQA_test.json"
    questions, draw = json.loads(file.read_text()), random.Random(0)
    truths = [question["Answer"].strip() for question in questions]
    answers = [draw.choice([truth, draw.choice(truths), f"{draw.choice(truths)}  {truth}", ""]) for truth in truths]
    scores = scores_of(file, answers, tmp_path)
    given = [index for index, answer in enumerate(answers) if answer]
    references, candidates = ({index: [texts[index]] for index in given} for texts in (truths, answers))
    assert [scores[f"BLEU-{n}"] for n in (1, 2, 3, 4)] == pytest.approx(
        Bleu(4).compute_score(references, candidates)[0]
    )
    assert scores["ROUGE-L"] == pytest.approx(Rouge().compute_score(references, candidates)[0])

    def likeness(one, other):
        return difflib.SequenceMatcher(None, one, other.strip()).quick_ratio()

    right = [
        all(likeness(answer, choice) <= likeness(answer, truth) for choice in question["Choice"])
        for question, answer, truth in zip(questions, answers, truths, strict=True)
        if "Choice" in question
    ]
    assert scores["accuracy_pathagent"] == pytest.approx(sum(right) / len(right))


@pytest.fixture
def smolvlm(tmp_path):
    """The address of a server, and its model. This copy does not cut each picture into 17, which is far quicker."""
    name, folder = "HuggingFaceTB/SmolVLM-256M-Instruct", tmp_path / "smolvlm"
    AutoModelForImageTextToText.from_pretrained(name).save_pretrained(folder)
    AutoProcessor.from_pretrained(name, do_image_splitting=False).save_pretrained(folder)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"transformers serve {folder} --host 127.0.0.1 --port {port} --device cpu --dtype float32"
    with subprocess.Popen(command.split()) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(1)
            yield f"http://127.0.0.1:{port}/v1", folder
        finally:
            server.terminate()


def test_a_real_model_describes_crops_and_no_babble_becomes_an_answer(outside, smolvlm, tmp_path):
    colon = outside / "data/colon"
    questions = json.loads((colon / "test_questions.json").read_text())[:6]
    (tmp_path / "questions.json").write_text(json.dumps(questions))
    (tmp_path / "regions").mkdir()
    for row in map(json.loads, (colon / "test.jsonl").read_text().splitlines()):
        x1, y1, x2, y2 = row["bbox"]
        polygon = {"type": "Polygon", "coordinates": [[[x1, y1], [x2, y1], [x2, y2], [x1, y2]]]}
        (tmp_path / f"regions/{row['group']}.geojson").write_text(json.dumps({"geometry": polygon}))
    slides = ["--slide", colon / "slides", "--regions", tmp_path / "regions"]
    server = ["--endpoint", smolvlm[0], "--llm", smolvlm[1], "--parallel", 1, "--max_tokens", 60, "--timeout", 600]
    common = ["--questions", tmp_path / "questions.json"]
    words = ["pathvg", "ask", *slides, *server, *common, "--max_turns", 1, "--output_dir", tmp_path / "out"]
    assert subprocess.run(list(map(str, words))).returncode in (0, 2)
    for number, question in enumerate(questions, 1):
        trace = json.loads((tmp_path / f"out/traces/{number}.json").read_text())
        assert len(trace["evidence"][0]["text"]) > 1
        assert trace["Answer"] in ([None] if trace["status"] != "answered" else question["Choice"])
        assert trace["status"] != "failed" or len(trace["steps"][-1]["rejected"]) == 3
    print(run("pathvg", "score", *common, "--predictions", tmp_path / "out").stdout)
