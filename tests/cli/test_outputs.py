"""An output replaces only a file of its own kind."""

import errno
import sys

import pytest

from rbfront.cli.outputs import check_output
from rbfront.cli.running import plain_errors
from rbfront.export import FORMATS


@pytest.fixture(scope="module")
def written(cli, model, data, tmp_path_factory):
    """A file of each kind, under a name that says nothing."""
    folder = tmp_path_factory.mktemp("kinds")
    assert cli("predict", model, data, "-o", folder / "table").status == 0
    for to in FORMATS:
        assert cli("export", model, "--to", to, "-o", folder / to).status == 0
    (folder / "model").write_bytes(model.read_bytes())
    (folder / "report").write_text("<!DOCTYPE html>\n")
    return sorted(folder.iterdir())


def test_each_kind_replaces_itself_and_no_other(written):
    for path in written:
        check_output(path, path.name, {})
        for other in {other.name for other in written} - {path.name}:
            with pytest.raises(ValueError, match="another kind"):
                check_output(path, other, {})


@pytest.mark.parametrize(
    "line",
    [
        "demo -o OUT",
        "fit DATA -o OUT",
        "fit DATA -o NEW --checkpoint OUT",
        "predict MODEL DATA -o OUT",
        "export MODEL --to formula -o OUT",
        "report MODEL DATA -o OUT",
        "forecast DATA --steps 1 -o OUT",
        "forecast DATA --steps 1 --save OUT",
    ],
)
def test_no_command_replaces_a_file_of_readings(cli, model, data, tmp_path, line):
    (out := tmp_path / "readings.txt").write_text("a b\n1 2\n")
    paths = {"OUT": out, "NEW": tmp_path / "new.json", "DATA": data, "MODEL": model}
    assert "another kind" in cli(*(paths.get(word, word) for word in line.split())).error
    assert out.read_text() == "a b\n1 2\n"


def test_a_model_replaces_an_empty_file_but_no_other_json(tmp_path):
    (path := tmp_path / "model.json").touch()
    check_output(path, "model", {})
    path.write_text('{"format": "mine"}')
    with pytest.raises(ValueError, match="another kind"):
        check_output(path, "model", {})


def test_a_closed_pipe_is_quiet_as_windows_reports_it(monkeypatch, capsys):
    discarded = []
    monkeypatch.setattr("rbfront.cli.running.discard_output", lambda: discarded.append(True))
    monkeypatch.setattr(sys, "platform", "win32")
    with plain_errors():
        raise OSError(errno.EINVAL, "Invalid argument")
    assert discarded and not capsys.readouterr().err
