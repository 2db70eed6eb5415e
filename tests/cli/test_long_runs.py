import signal
import socket
import subprocess
import sys

import pytest

from rbfront import load
from rbfront.training import fitting
from rbfront.training.checkpoint import Checkpoint

KILLED_AFTER_A_ROUND = """
import os, signal, sys
from rbfront.cli import main
from rbfront.training.checkpoint import Checkpoint

def write(self, standing, force=False, write=Checkpoint.write):
    write(self, standing, True)
    if standing.rounds_done:
        os.kill(os.getpid(), signal.SIGKILL)

Checkpoint.write = write
main(sys.argv[1:])
"""
SEVERAL_ROUNDS = "--max-units", "6"


@pytest.fixture
def files(tmp_path):
    return tmp_path / "model.json", tmp_path / "search.checkpoint"


def front(path):
    return load(path).front_.to_frame()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_fit_resumes_to_the_same_front(data, samples, save, fit, quick, files):
    output, checkpoint = files
    options = *SEVERAL_ROUNDS, "--checkpoint", checkpoint
    command = sys.executable, "-c", KILLED_AFTER_A_ROUND, "fit", data, "-o", output
    killed = subprocess.run([*command, *quick, *options], capture_output=True)
    assert killed.returncode == -signal.SIGKILL and not output.exists()

    assert "other data" in fit(save(samples[1:]), output, *options).error
    assert "--shape" in fit(data, output, *options, "--shape", "sphere").error
    resumed = fit(data, output, *options, "--progress")
    assert resumed.status == 0 and not checkpoint.exists()

    whole = fit(data, unbroken := output.with_name("unbroken.json"), *SEVERAL_ROUNDS, "--progress")
    assert front(output).equals(front(unbroken))
    assert resumed.err.count("Generation") == whole.err.count("Generation") - 1


def test_ctrl_c_saves_the_front_so_far_and_keeps_the_checkpoint(data, fit, files, monkeypatch):
    def interrupt(self, standing, force=False, write=Checkpoint.write):
        write(self, standing, force)
        if not force:
            signal.default_int_handler(signal.SIGINT, None)

    monkeypatch.setattr(Checkpoint, "write", interrupt)
    output, checkpoint = files
    outcome = fit(data, output, *SEVERAL_ROUNDS, "--checkpoint", checkpoint)
    assert outcome.status == 130 and "Saved the best front so far" in outcome.err
    assert len(front(output)) and checkpoint.exists()


def test_ctrl_c_before_any_network_leaves_the_old_model(data, fit, files, monkeypatch):
    monkeypatch.setattr(fitting, "campaign", lambda *_: signal.default_int_handler(2, None))
    files[0].write_text(old := '{"format": "rbfront model"}')
    outcome = fit(data, files[0])
    assert outcome.status == 130 and "no model was saved" in outcome.err
    assert files[0].read_text() == old


def test_the_checkpoint_outlives_a_time_cap_but_not_a_whole_search(data, fit, files):
    output, checkpoint = files
    options = *SEVERAL_ROUNDS, "--checkpoint", checkpoint, "--max-time"
    assert "cut the search short" in fit(data, output, *options, "1e-6").err
    assert checkpoint.exists()
    assert fit(data, output, *options, "600").status == 0
    assert not checkpoint.exists()


def test_a_search_that_was_cut_short_says_so_wherever_it_is_shown(data, model, fit, cli, files):
    def said(outcome):
        return "the search was cut short" in " ".join(outcome.out.split())

    assert said(fit(data, files[0], *SEVERAL_ROUNDS, "--max-time", "1e-6"))
    assert said(cli("show", files[0])) and not said(cli("show", model))
    assert cli("report", files[0], data, "-o", page := files[0].with_suffix(".html")).status == 0
    assert "was cut short" in page.read_text("utf-8")


def test_another_file_is_no_checkpoint(data, fit, files):
    files[1].write_text("notes")
    assert "another kind" in fit(data, files[0], "--checkpoint", files[1]).error
    assert files[1].read_text() == "notes"


def test_a_cluster_gives_the_same_front(data, model, fit, files):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp", processes=False, dashboard_address=None
    ) as cluster:
        options = "--scheduler", cluster.scheduler_address, "--jobs", "-1"
        assert "has no workers" in fit(data, files[0], *options).error
        cluster.scale(2)
        cluster.wait_for_workers(2)
        assert fit(data, files[0], *options).status == 0
        assert sum(worker.state.executed_count for worker in cluster.workers.values())
    assert front(files[0]).equals(front(model))


def test_an_unreachable_scheduler_is_a_plain_error(data, fit, files, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("rbfront.cli.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "No Dask scheduler answers" in fit(data, files[0], "--scheduler", address).error
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "rbfront[dask]" in fit(data, files[0], "--scheduler", address).error
