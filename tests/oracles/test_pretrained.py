"""Real hub weights and vocabularies, against transformers."""

import json

import pytest
import torch
from helpers import HARD_TEXTS, read_rows, run
from safetensors.torch import load_file, save_file
from transformers import BertModel, BertTokenizer, DetrModel

DETR = "facebook/detr-resnet-50"
BERT = "google-bert/bert-base-uncased"


def assert_same_ids(encoder, texts, tmp_path):
    (tmp_path / "texts.json").write_text(json.dumps(texts))
    ours = run("oracle_probe", "tokens", encoder, tmp_path / "texts.json").stdout.splitlines()
    theirs = BertTokenizer.from_pretrained(encoder)(texts, add_special_tokens=False)["input_ids"]
    assert [text for text, a, b in zip(texts, ours, theirs, strict=True) if json.loads(a) != b] == []


@pytest.mark.parametrize("encoder", [BERT, "google-bert/bert-base-cased", "google-bert/bert-base-multilingual-cased"])
def test_hard_unicode(encoder, tmp_path):
    assert_same_ids(encoder, HARD_TEXTS, tmp_path)


def test_every_refpath_text(outside, tmp_path):
    texts = []
    for split in ["testA", "testB"]:
        texts += [text for row in read_rows(outside / f"data/refpath/{split}.jsonl") for text in row["expression"]]
        for row in torch.load(outside / f"data/refpath/authors/refpath_{split}.pth", weights_only=True):
            texts += [row[3], *row[5]]
    assert len(texts) > 9000
    assert_same_ids(BERT, texts, tmp_path)


@torch.no_grad()
def test_encoders(tmp_path):
    torch.manual_seed(0)
    images = torch.randn(2, 3, 320, 320)
    texts = ["Tumor cells in the alveolar space, lower right.", "A gland."]
    ids = BertTokenizer.from_pretrained(BERT)(texts, padding=True, return_tensors="pt")["input_ids"]
    save_file({"images": images, "ids": ids}, tmp_path / "in")
    run("oracle_probe", "encode", DETR, BERT, tmp_path / "in", tmp_path / "out")

    detr = DetrModel.from_pretrained(DETR).eval()
    maps = []
    detr.input_projection.register_forward_pre_hook(lambda _, inputs: maps.append(inputs[0]))
    theirs = {
        "visual": detr(images).encoder_last_hidden_state,
        "backbone": maps[0],
        "bert": BertModel.from_pretrained(BERT).eval()(ids, attention_mask=ids != 0).last_hidden_state,
    }
    for name, ours in load_file(tmp_path / "out").items():
        error = ((ours - theirs[name]).norm() / theirs[name].norm()).item()
        print(name, error)
        assert error < 1e-4, name
