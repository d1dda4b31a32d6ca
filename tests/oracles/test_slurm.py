"""The manual's batch script on a real SLURM of one machine, which the test starts for itself."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from helpers import TESTS, run
from safetensors.torch import load_file

CONFIG = """
ClusterName=oracle
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
NodeName=localhost NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture
def slurm(monkeypatch):
    if os.geteuid() != 0 or not all(map(shutil.which, ["slurmctld", "slurmd", "munged"])):
        pytest.skip("needs root, SLURM and MUNGE")
    folder = Path(tempfile.mkdtemp())  # A socket's path must be short.
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(64))
    ports = [free_port(), free_port()]
    (folder / "slurm.conf").write_text(CONFIG.format(host=socket.gethostname(), ports=ports, folder=folder))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    daemons = [subprocess.Popen(["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files])]
    try:
        wait_until((folder / "munge.socket").exists, 20)
        daemons += [subprocess.Popen(command) for command in (["slurmctld", "-D"], ["slurmd", "-D", "-N", "localhost"])]
        wait_until(lambda: b"idle" in subprocess.run(["sinfo"], capture_output=True).stdout, 60)
        yield
        run("scancel", "--partition", "all")
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait(30)
        shutil.rmtree(folder)


def test_the_time_signal_stops_a_job_that_requeues_and_ends_as_if_unbroken(slurm, tmp_path):
    run("pathvg", "synth", "--output_dir", tmp_path / "data", "--train_images", 100, "--image_size", 64)
    # SLURM looks at time limits every half minute, so the run must last longer than that.
    flags = ["--config", TESTS / "support/tiny.json", "--data_root", tmp_path / "data", "--max_steps", 3000]
    flags += ["--log_every", 100, "--val_every", 10]
    resources = ["--nodes=1", "--ntasks-per-node=2", "--cpus-per-task=1", f"--output={tmp_path}/job.log"]
    script = TESTS.parent / "examples/train.sbatch"
    job = run("sbatch", "--parsable", *resources, script, tmp_path / "run", *flags).stdout.strip()

    def state():
        return dict(word.split("=", 1) for word in run("scontrol", "show", "job", job).stdout.split() if "=" in word)

    wait_until((tmp_path / "run/checkpoint_last.safetensors").exists)
    run("scontrol", "update", f"JobId={job}", "TimeLimit=2")
    wait_until(lambda: state()["Restarts"] == "1" or state()["JobState"] in ("COMPLETED", "FAILED"))
    run("scontrol", "update", f"JobId={job}", "TimeLimit=60")
    wait_until(lambda: state()["JobState"] in ("COMPLETED", "FAILED"))

    log = (tmp_path / "job.log").read_text()
    assert (state()["JobState"], state()["Restarts"]) == ("COMPLETED", "1"), log
    assert "stopped by signal 10" in log and "resuming" in log
    # Only the two starts of training join ranks. The evaluation runs alone.
    assert log.count("2 ranks over Gloo") == 2 and (tmp_path / "run/eval_results/eval_results.json").exists()
    run("pathvg", "train", *flags, "--nproc_per_node", 2, "--output_dir", tmp_path / "whole")
    assert (tmp_path / "run/metrics.jsonl").read_text() == (tmp_path / "whole/metrics.jsonl").read_text()
    requeued, whole = (load_file(tmp_path / name / "checkpoint_last.safetensors") for name in ("run", "whole"))
    assert requeued.keys() == whole.keys() and all(requeued[name].equal(whole[name]) for name in whole)
