"""Each case has a process of its own, since the order of imports is the point."""

import subprocess
import sys

import pytest
from support import TINY, run

import pathvg

USE_PATHVG = """
trained = pathvg.train(config=config, model="dense", data_root=data, output_dir=tempfile.mkdtemp(dir=folder))
print(pathvg.Predictor(trained, device="cpu").locate(data + "/images/testA_00000.jpg", "Gland").boxes.tolist())
"""

USE_TORCH = """
weight = torch.ones(3, requires_grad=True)
(weight * 2).sum().backward()
assert weight.grad.tolist() == [2, 2, 2]
"""


def indented(code):
    return code.replace("\n", "\n    ") + "\n"


CASES = {
    "torch first": "import torch, pathvg" + USE_TORCH + USE_PATHVG + USE_TORCH,
    "torch last": "import pathvg" + USE_PATHVG + "import torch" + USE_TORCH + USE_PATHVG,
    "in torch's modes": "import pathvg, torch\nwith torch.inference_mode(), torch.autocast('cpu'):"
    + indented(USE_PATHVG),
    "torch's state is kept": "import pathvg, torch\ntorch.manual_seed(5)\ntorch.set_num_threads(2)\n"
    + "state = torch.get_rng_state()"
    + USE_PATHVG
    + "assert torch.get_rng_state().equal(state) and torch.get_num_threads() == 2 and torch.is_grad_enabled()",
}


def output_of(code, data, folder):
    start = "import sys, tempfile\nconfig, data, folder = sys.argv[1:]\n"
    return set(run(sys.executable, "-c", start + code, TINY, data, folder).splitlines())


@pytest.mark.parametrize("case", CASES)
def test_torch_and_pathvg_leave_each_other_alone(case, data, tmp_path):
    alone = output_of("import pathvg" + USE_PATHVG + "assert 'torch' not in sys.modules", data, tmp_path)
    assert output_of(CASES[case], data, tmp_path) == alone


def test_another_version_of_torch_is_named(tmp_path):
    (tmp_path / "torch-1.13.1.dist-info").mkdir()
    (tmp_path / "torch-1.13.1.dist-info/METADATA").write_text("Name: torch\nVersion: 1.13.1\n")
    result = subprocess.run([sys.executable, "-c", "import pathvg"], cwd=tmp_path, capture_output=True, text=True)
    assert "ImportError" in result.stderr and "torch 1.13.1" in result.stderr


def test_the_version_is_the_programs():
    assert run("pathvg", "--version").split() == ["pathvg", pathvg.__version__]
