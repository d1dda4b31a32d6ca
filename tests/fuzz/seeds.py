"""Writes a few valid inputs for each fuzz target into FOLDER/TARGET."""

import argparse
import collections
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file

CONFIG = r"""'''Settings.'''
lr = 1e-4; name = r"a\b" 'c\n'  # note
model_config = dict(layers=[1, -2, (3.5,)], flags={"on": True, "off": None})
"""
VOCABULARY = "[PAD]\n[UNK]\n[CLS]\n[SEP]\ntumor\n##s\nÉosine, 细胞 tumors\n"


def seed(target, name):
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


tensors = {"a": torch.arange(6.0).view(2, 3), "b": torch.ones(3, dtype=torch.bfloat16), "c": torch.zeros(0, 2)}
save_file(tensors, seed("safetensors", "plain"), metadata={"note": "text"})
weights = collections.OrderedDict(tensors, view=tensors["a"].t()[1:], parameter=torch.nn.Parameter(torch.ones(2)))
for zipped in (True, False):
    for protocol in (2, 4):
        torch.save(
            {"model": weights, "args": argparse.Namespace(lr=0.1), "rows": [("a.jpg", [1, 2**40], b"x", None)]},
            seed("pth", f"{zipped}{protocol}.pth"),
            pickle_protocol=protocol,
            _use_new_zipfile_serialization=zipped,
        )
seed("python_config", "plain").write_text(CONFIG)
seed("wordpiece", "plain").write_text(VOCABULARY)
