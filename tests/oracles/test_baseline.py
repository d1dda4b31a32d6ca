"""The baseline that pathvg is timed against computes what the released model does."""

import json
import os
import sys
from pathlib import Path

import pytest
import torch
from baseline.model import TransCP, box_loss
from baseline.weights import REFERENCE, generated, generated_weights
from helpers import TESTS, run


@pytest.mark.parametrize("tuned", [False, True])
def test_boxes_loss_and_gradients(tuned):
    expected = json.loads((REFERENCE / "transcp_stages.json").read_text())
    coarse = generated("image.coarse", [2, 3, 10, 10]).repeat_interleave(64, 2).repeat_interleave(64, 3)
    inputs = (
        (1.5 * coarse + 0.5 * generated("image.fine", [2, 3, 640, 640])).float(),
        torch.tensor(expected["token_ids"]),
    )
    model = TransCP(tuned, dropout=0)
    model.load(generated_weights())

    box, train = expected["eval"]["box"], expected["train"]
    with torch.no_grad():
        assert model.eval()(*inputs).flatten()[:: box["stride"]].tolist() == pytest.approx(box["values"], rel=1e-4)
    loss = box_loss(model.train()(*inputs), torch.tensor(train["target_cxcywh"]))
    loss.backward()
    assert loss.item() == pytest.approx(5 * train["l1"] + 2 * train["giou"], rel=1e-3)
    for name, norm in train["gradient_norm"].items():
        gradients = [value.grad for value in getattr(model, name).parameters() if value.grad is not None]
        assert sum(each.double().square().sum() for each in gradients).sqrt().item() == pytest.approx(norm, rel=1e-3)


def test_the_gpu_check_times_it_beside_pathvg(tmp_path):
    build = Path(os.environ["PATHVG_BIN"]).parent
    script = [TESTS.parent / "scripts/gpu_check.sh", "--device", "cpu", "--no_build", "--output_dir", tmp_path]
    table = run("env", f"PATHVG_BUILD_DIR={build}", f"PYTHON={sys.executable}", *script).stdout
    assert table.count("Rows a second") == 7 and "Over tuned" in table
