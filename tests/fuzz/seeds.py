"""Writes a few valid inputs for each fuzz target into FOLDER/TARGET."""

import argparse
import collections
import sys
from pathlib import Path

import numpy as np
import tifffile
import torch
from PIL import Image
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
seed("glossary", "plain").write_text("Gland - A ring.\nFat cells: Empty, upper left, at 3 o'clock.\n")

samples = Path(__file__).parents[1] / "datasets/samples"
for target, pattern in [("csv", "*.csv"), ("json", "*json"), ("xml", "*.xml")]:
    for sample in samples.glob(pattern):
        seed(target, sample.name).write_bytes(sample.read_bytes())
seed("csv", "boxes").write_text('slide;image;x1;y1;x2;y2;text;mpp\r\na.svs;a.jpg;1,5;2;3;4;"A ""b""";0.5\r\n')
seed("json", "split").write_text('{"image": "a.jpg", "bbox": [1, 2, 3, 4], "expression": ["A"], "width": 9}\n')
seed("json", "reply").write_text(
    '{"choices": [{"message": {"content": "<think></think>A"}, "finish_reason": "length"}]}'
)
seed("json", "search").write_text(
    '{"version": 1, "slide": "a", "size": [9, 9], "bounds": [0, 0, 9, 9], "tissue_mm2": 1, "complete": true, '
    '"texts": {"A": ""}, "regions": [{"box": [1, 2, 3, 4], "score": 1, "text": "A"}], '
    '"outlines": [{"rings": [[[1, 2]]]}]}'
)
seed("viewer_log", "table").write_text("time,x,y,w,h,downsample\n0,1,2,300,200,2\n2,9,9,300,200,1\n3,0,0,9,9,1\n")
seed("viewer_log", "qupath").write_text(
    "Timestamp\tX\tY\tWidth\tHeight\tCanvas width\tCanvas height\tRotation\tActive tool0\t1\t2\t30\t20\t3\t2\t1\tMove"
)
seed("viewer_log", "nuclei").write_text(
    "2031-03-04 09:15:09.500 *** Open slide *** filename: a.svs, 8000x6000 [\n"
    "2031-03-04 09:15:10.000 *** showImage *** [x1:1, y1:2, x2:30, y2:40], currentZoom: 2.00\n"
)
seed("viewer_log", "atlas").write_text('{"schema": "atlas-focus-contribution/4", "path": [[0, 9, 9, 30, 20, 2000]]}')
seed("yolo", "plain").write_bytes((samples / "yolo.txt").read_bytes() + b"\0train: train\nnames: {0: A, 1: B}\n")

pixels = np.random.default_rng(0).integers(256, size=(16, 16, 3), dtype=np.uint8)
for extension in ("jpg", "png", "bmp", "tif"):
    for mode in ("RGB", "L"):
        Image.fromarray(pixels).convert(mode).save(seed("image", f"{mode}.{extension}"))
Image.fromarray(pixels).convert("P").save(seed("image", "palette.tif"))
tifffile.imwrite(
    seed("image", "tiled.tif"), pixels.astype(np.uint16).T, photometric="rgb", planarconfig="separate", tile=(16, 16)
)
