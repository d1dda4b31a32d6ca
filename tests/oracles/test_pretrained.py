"""Real hub weights and vocabularies, against transformers."""

import json

import pytest
import torch
from helpers import read_rows, run
from safetensors.torch import load_file, save_file
from transformers import BertModel, BertTokenizer, DetrModel

DETR = "facebook/detr-resnet-50"
BERT = "google-bert/bert-base-uncased"
HARD_TEXTS = [
    "Crème brûlée naïve Ångström İstanbul ǅ ß ẞ ﬁbrosis",
    "e\u0301 a\u0308\u0323 \u0301alone",
    "肿瘤细胞abc位于左上角。がぎ カタカナ 한국어 \U00020000\uf900",
    "ΟΔΟΣ Σίσυφος Ёлка هَذَا हिन्दी ไทย",
    "a\u200bb\u00adc\u00a0d\u2028e\u3000f\tg\r\nh\x00i\ufffdj\x85k\x0bl\ue000m\ufeffn",
    "5µm ±2° 10×20 ½ ² $5+3^2=`x`|~ “quoted” – dash… 🔬👍🏽",
    "x" * 100 + " " + "x" * 101,
    "",
]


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
