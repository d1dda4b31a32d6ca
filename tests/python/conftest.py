"""ctest runs each file here, with the built package on PYTHONPATH and the programs on PATH."""

import pytest
from support import TINY

import pathvg


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return pathvg.synth(output_dir=tmp_path_factory.mktemp("data"), train_images=8, test_images=3, image_size=96)


@pytest.fixture(scope="session")
def dense(data, tmp_path_factory):
    """A run of four steps: its answers are arbitrary, but they depend on every pixel."""
    return pathvg.train(config=TINY, model="dense", data_root=data, output_dir=tmp_path_factory.mktemp("dense"))
