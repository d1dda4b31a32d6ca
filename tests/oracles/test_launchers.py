"""Real torchrun, and two network namespaces as two machines."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch
from helpers import TESTS, run


@pytest.fixture
def train(tmp_path):
    run("pathvg", "synth", "--output_dir", tmp_path / "data", "--train_images", 8, "--image_size", 64)
    common = ["--config", TESTS / "support/tiny.json", "--data_root", tmp_path / "data", "--val_split", "none"]
    return lambda name: ["pathvg", "train", *common, "--max_steps", "150", "--output_dir", tmp_path / name]


def assert_same_as_own_launcher(train, tmp_path):
    run(*train("own"), "--nproc_per_node", 2)
    assert (tmp_path / "run/metrics.jsonl").read_text() == (tmp_path / "own/metrics.jsonl").read_text()


def test_torchrun_with_a_restart(train, tmp_path):
    launcher = ["torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", "--max-restarts=1"]
    with subprocess.Popen([*launcher, "--no-python", *train("run")]) as agent:
        while not (tmp_path / "run/checkpoint_last.safetensors").exists():
            assert agent.poll() is None
            time.sleep(0.01)
        ranks = Path(f"/proc/{agent.pid}/task/{agent.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert agent.wait(300) == 0
    assert "resuming" in (tmp_path / "run/train.log").read_text()
    assert_same_as_own_launcher(train, tmp_path)


@pytest.fixture
def machines():
    names = [f"pathvg{os.getpid()}{side}" for side in "ab"]
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", names[0]]).returncode != 0:
        pytest.skip("cannot make network namespaces")
    run("ip", "netns", "add", names[1])
    run("ip", "link", "add", "wire", "netns", names[0], "type", "veth", "peer", "wire", "netns", names[1])
    for number, name in enumerate(names, 1):
        run("ip", "-n", name, "address", "add", f"192.0.2.{number}/24", "dev", "wire")
        for device in ["wire", "lo"]:
            run("ip", "-n", name, "link", "set", device, "up")
    yield [["ip", "netns", "exec", name] for name in names]
    for name in names:
        run("ip", "netns", "delete", name)


@pytest.mark.parametrize("own_name", ["192.0.2.1", "127.0.1.1"])
def test_two_machines_of_which_only_the_first_writes(own_name, machines, train, tmp_path):
    second = [*machines[1], *train("unused"), "--nnodes", "2", "--node_rank", "1", "--master_addr", "192.0.2.1"]
    with subprocess.Popen(second) as other:
        run(*machines[0], *train("run"), "--nnodes", 2, "--master_addr", own_name)
        assert other.wait(60) == 0
    assert not (tmp_path / "unused").exists()
    assert_same_as_own_launcher(train, tmp_path)


def test_machines_that_count_restarts_differently_meet_in_a_used_store(train, tmp_path):
    store = torch.distributed.TCPStore("127.0.0.1", 0, is_master=True, wait_for_workers=False)
    job = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(store.port)}
    job |= os.environ | {"TORCHELASTIC_USE_AGENT_STORE": "True"}
    for name, counts in [("first", "00"), ("run", "10"), ("again", "10")]:
        ranks = [
            subprocess.Popen(train(name), env=job | {"RANK": str(rank), "TORCHELASTIC_RESTART_COUNT": count})
            for rank, count in enumerate(counts)
        ]
        assert [rank.wait(120) for rank in ranks] == [0, 0]
    assert_same_as_own_launcher(train, tmp_path)
