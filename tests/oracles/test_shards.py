"""Parquet shards that Hugging Face's datasets and pyarrow wrote."""

import datasets
import pyarrow
import pyarrow.parquet
import pytest
from helpers import read_rows, run


@pytest.fixture
def plain(tmp_path):
    run("pathvg", "synth", "--output_dir", tmp_path / "plain", "--train_images", 9, "--test_images", 2)
    return tmp_path / "plain"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("compression", ["snappy", "zstd", "none"])
@pytest.mark.parametrize("binary", [pyarrow.binary(), pyarrow.large_binary()], ids=str)
def test_images_from_pyarrow(binary, compression, plain, tmp_path):
    cells = [{"path": name, "bytes": data} for name, data in contents(plain / "images").items()]
    column = pyarrow.array(cells, pyarrow.struct([("path", pyarrow.string()), ("bytes", binary)]))
    table = pyarrow.table({"picture": column})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", row_group_size=4, compression=compression)
    run("pathvg", "import", "--parquet", tmp_path / "a.parquet", "--output_dir", tmp_path / "set")
    assert contents(tmp_path / "set/images") == contents(plain / "images")


def test_images_and_rows_from_datasets(plain, tmp_path):
    for split in ["train", "testA"]:
        rows = read_rows(plain / f"{split}.jsonl")
        cells = [row | {"image": {"path": row["image"], "bytes": (plain / row["image"]).read_bytes()}} for row in rows]
        table = datasets.Dataset.from_list(cells).cast_column("image", datasets.Image())
        for index in range(2):
            table.shard(2, index).to_parquet(tmp_path / f"hub/data/{split}-{index:05}-of-00002.parquet", batch_size=5)
    run("pathvg", "import", "--parquet", tmp_path / "hub", "--output_dir", tmp_path / "set")
    for split in ["train", "testA"]:
        assert read_rows(tmp_path / f"set/{split}.jsonl") == read_rows(plain / f"{split}.jsonl")
    assert contents(tmp_path / "set/images").items() <= contents(plain / "images").items()
