import io
import pickle
import re
import signal
import sys
import threading
import time
import warnings
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from estimators.fronts import assert_same_fit
from estimators.quick import NOISE, classifier, hill, hill_samples, regressor, rmse
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, TimeSeriesSplit

from rbfront import load
from rbfront.search import MOEA, DifferentialEvolution, Memetic, Newrb
from rbfront.training.campaign import campaign
from rbfront.training.checkpoint import Checkpoint
from rbfront.training.progress import progress_bar

X, Y = hill_samples()
SEVERAL_ROUNDS = {"cv": 2, "max_units": 8}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "search.checkpoint"


@pytest.fixture
def snapshots(path, monkeypatch):
    """What the checkpoint held after each round, as a kill would have left it."""
    contents = []

    def write(self, standing, force=False, write=Checkpoint.write):
        write(self, standing, True)
        if path.read_bytes() not in contents:
            contents.append(path.read_bytes())

    monkeypatch.setattr(Checkpoint, "write", write)
    return contents


@pytest.mark.parametrize(
    ("make", "params", "y"),
    [
        (regressor, {}, Y),
        (regressor, {"search": Memetic(islands=2)}, Y),
        (regressor, {"random_state": None, "max_units": 3}, hill(X)),
        (classifier, {}, Y > 1),
        (regressor, {"search": MOEA(6, 1500, local_steps=1, final_steps=5)}, Y),
        (regressor, {"search": DifferentialEvolution(8)}, Y),
        (regressor, {"search": Newrb(), "effort": 1}, Y),
    ],
    ids=["default", "islands", "clean, with no seed", "classes", "moea", "de", "newrb"],
)
def test_a_fit_resumes_from_any_round_to_the_same_result(make, params, y, path, snapshots):
    params = SEVERAL_ROUNDS | params | {"checkpoint": path}
    whole = make(**params).fit(X, y)
    assert len(snapshots) > 1
    for snapshot in list(snapshots):
        path.write_bytes(snapshot)
        assert_same_fit(make(**params, n_jobs=2).fit(X, y), whole)


def test_a_resumed_fit_repeats_no_round(path, snapshots, capsys):
    whole = regressor(**SEVERAL_ROUNDS, checkpoint=path).fit(X, Y)
    path.write_bytes(snapshots[2])
    regressor(**SEVERAL_ROUNDS, checkpoint=path, verbose=1, max_time=600).fit(X, Y)
    assert len(capsys.readouterr().err.splitlines()) == len(whole.history_) - 2
    assert_same_fit(whole, regressor(**SEVERAL_ROUNDS).fit(X, Y))


def nudged(array):
    array = array.copy()
    array.flat[-1] += 1e-9
    return array


@pytest.mark.parametrize(
    ("params", "data", "cause"),
    [
        ({}, {"X": nudged(X)}, "other data"),
        ({}, {"y": nudged(Y)}, "other data"),
        ({}, {"X": X[::-1], "y": Y[::-1]}, "other data"),
        ({}, {"sample_weight": 1 + np.arange(len(X))}, "other data"),
        ({}, {"groups": np.arange(len(X)) // 10}, "another cv"),
        ({"max_units": 4}, {}, "max_units=3"),
        ({"random_state": 1}, {}, "random_state=0"),
        ({"search": Memetic(islands=2)}, {}, "search='memetic'"),
        ({"cv": KFold(2)}, {}, "cv=2"),
    ],
)
def test_a_checkpoint_refuses_another_fit_and_is_kept(params, data, cause, path):
    model = regressor(cv=2, checkpoint=path).fit(X, Y)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match=f"was made with {cause}"):
        model.set_params(**params).fit(**{"X": X, "y": Y} | data)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("cv", [TimeSeriesSplit(2, gap=5), "auto"])
def test_a_checkpoint_refuses_another_splitter(cv, path):
    regressor(cv=TimeSeriesSplit(2), checkpoint=path).fit(X, Y)
    with pytest.raises(ValueError, match="was made with another cv"):
        regressor(cv=cv, checkpoint=path).fit(X, Y)


@pytest.mark.parametrize(
    "damage",
    [lambda text: "", lambda text: text[:-100], lambda text: text.replace("true", "false", 1)],
    ids=["empty", "cut short", "edited"],
)
def test_a_damaged_checkpoint_is_refused_and_kept(damage, path):
    regressor(checkpoint=path).fit(X, Y)
    path.write_text(damaged := damage(path.read_text()))
    with pytest.raises(ValueError, match="is damaged"):
        regressor(checkpoint=path).fit(X, Y)
    assert path.read_text() == damaged


def test_a_checkpoint_that_cannot_be_written_fails_before_the_search(tmp_path, capsys):
    with pytest.raises(FileNotFoundError, match="absent"):
        regressor(checkpoint=tmp_path / "absent" / "file", verbose=1).fit(X, Y)
    assert not capsys.readouterr().err


def test_a_warm_start_goes_on_from_a_finished_checkpoint(path):
    with_file, without = (regressor(cv=2, warm_start=True, checkpoint=c) for c in (path, None))
    assert_same_fit(with_file.fit(X, Y).fit(X, Y), without.fit(X, Y).fit(X, Y))
    assert_same_fit(regressor(cv=2, checkpoint=path).fit(X, Y), without)


def test_a_cold_fit_refuses_networks_in_the_scaling_of_a_warm_start(path):
    regressor(warm_start=True).fit(X[:40], Y[:40]).set_params(checkpoint=path).fit(X, Y)
    with pytest.raises(ValueError, match="another warm start"):
        regressor(checkpoint=path).fit(X, Y)


@pytest.mark.skipif(sys.platform == "win32", reason="needs pthread_kill")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_the_workers_and_leaves_a_front_that_resumes(n_jobs, path):
    first, told = threading.Lock(), threading.Event()

    class Interrupted(Memetic):
        def advance(self, problem, state, round):
            if len(state.history) == 2 and first.acquire(blocking=False):
                try:
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                    while not round.clock.expired:  # The fit must not wait for this task.
                        time.sleep(0.01)
                finally:
                    told.set()
            return super().advance(problem, state, round)

    model = regressor(search=Interrupted(), **SEVERAL_ROUNDS, n_jobs=n_jobs, checkpoint=path)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert told.wait(60) and len(model.history_) == 2 and model.cut_short_
    assert model.front_.to_frame()["validation_error"].notna().all()
    assert rmse(model.predict(X), Y) < 1.5 * NOISE
    assert_same_fit(model.fit(X, Y), regressor(**SEVERAL_ROUNDS).fit(X, Y))


def test_a_fit_with_no_time_gives_a_validated_front_of_one_round():
    model = regressor(**SEVERAL_ROUNDS, max_time=1e-9).fit(X, Y)
    assert len(model.history_) == 1
    assert model.front_.to_frame()["validation_error"].notna().all()


def test_a_warm_start_extends_the_history_and_the_front_even_after_pickling():
    model = regressor(cv=2, warm_start=True).fit(X, Y)
    earlier, twin = model.history_, pickle.loads(pickle.dumps(model))
    model.set_params(max_units=6).fit(X, Y)
    assert len(model.history_) > len(earlier) and model.history_[: len(earlier)].equals(earlier)
    assert [member.n_units for member in model.front_] == list(range(7))
    assert_same_fit(twin.set_params(max_units=6).fit(X, Y), model)


def test_a_warm_start_learns_from_new_rows():
    more, y = hill_samples(400, seed=1)
    y += np.where(more[:, 0] > 0, 3 * more[:, 0] ** 2, 0)
    left = more[:, 0] < 0
    model = regressor(**SEVERAL_ROUNDS, warm_start=True).fit(more[left], y[left])
    before, earlier = rmse(model.predict(more), y), model.history_
    model.fit(more, y)
    assert model.history_[: len(earlier)].equals(earlier)
    assert rmse(model.predict(more), y) < 2 * NOISE < before / 3


@pytest.mark.parametrize("cv", ["auto", 3, KFold(3, shuffle=True, random_state=0)], ids=str)
@pytest.mark.parametrize("new_rows", [0, 6])
def test_warm_starts_on_noise_never_validate_under_the_noise(cv, new_rows):
    rng = np.random.default_rng(0)
    inputs, noise = rng.normal(size=(120, 4)), rng.normal(size=120)
    # Without priors, these networks learn much of the noise by heart.
    model = regressor(cv=cv, max_units=8, effort=0.02, regularization=0, warm_start=True)
    for seed in range(4):
        rows = rng.permutation(90 + seed * new_rows)
        front = model.set_params(random_state=seed).fit(inputs[rows], noise[rows]).front_.to_frame()
        assert front["train_error"].min() < 0.85 * noise[rows].std()
        assert front["validation_error"].min() > 0.95 * noise[rows].std()


@pytest.mark.parametrize("cv", ["auto", 3, KFold(3, shuffle=True, random_state=0)], ids=str)
def test_no_fold_is_validated_on_a_row_that_it_learned_in_an_earlier_fit(cv, monkeypatch):
    learned, continued = defaultdict(set), []

    def watched(runs, standing, *arguments):
        continued.append(standing.rounds_done > 0)
        if not continued[-1]:
            learned.clear()
        for fold, run in enumerate(runs[1:]):  # A noisy target names its row.
            learned[fold].update(run.problem.samples.targets[0])
            assert learned[fold].isdisjoint(run.validation.targets[0])
        return campaign(runs, standing, *arguments)

    monkeypatch.setattr("rbfront.training.fitting.campaign", watched)
    model, rng = regressor(cv=cv, warm_start=True), np.random.default_rng(0)
    for seed, rows in enumerate([range(60), range(60), range(90), range(30, 120), range(120)]):
        rows = rng.permutation(rows) if seed > 1 else rows
        model.set_params(random_state=seed).fit(X[rows], Y[rows])
    # A splitter goes by position, so once the rows move its folds may have to start afresh.
    assert continued[1] if isinstance(cv, KFold) else all(continued[1:])


def test_progress_on_a_terminal_leaves_room_for_ctrl_c_and_erases_itself(monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    status = "Generation 12, up to 160 units; best validation error 0.001234 at 128 units"
    with pytest.raises(KeyboardInterrupt), progress_bar(1) as report:
        report(status)
        raise KeyboardInterrupt
    drawn, _, ending = screen.getvalue().rpartition("\n")
    lines = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", drawn).rpartition("\r")[2].splitlines()
    assert lines[0] == status and len(lines[-1] + "^C") < 80
    assert ending.count("\x1b[1A\x1b[2K") == len(lines)  # Up a line, and erase it.


def test_ctrl_c_while_the_front_is_measured_keeps_it(monkeypatch):
    def interrupted(*arguments):
        monkeypatch.undo()
        raise KeyboardInterrupt

    model = regressor(cv=2)
    monkeypatch.setattr("rbfront.training.fitting.assess", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert_same_fit(model, regressor(cv=2).fit(X, Y))


@pytest.mark.parametrize("news", ["value", "gap", "category", "column"])
def test_a_warm_start_learns_what_the_first_rows_did_not_show(news):
    late = np.arange(len(Y)) >= 60
    first, second = {"gap": (X[:, 0] ** 3, np.nan), "category": ("old", "new")}.get(news, (0, 1))
    table = pd.DataFrame(X, columns=["a", "b"]).assign(c=np.where(late, second, first))
    early = table[~late].drop(columns=["c"] * (news == "column"))
    model = regressor(warm_start=True).fit(early, Y[~late]).fit(table, Y + 3 * late)
    assert rmse(model.predict(table), Y + 3 * late) < 2 * NOISE


def test_a_warm_start_on_a_far_wider_range_is_as_good_as_a_cold_one():
    model = regressor(warm_start=True).fit(X / 100, hill(X / 100) + Y - hill(X)).fit(X, Y)
    assert rmse(model.predict(X), hill(X)) < NOISE


@pytest.mark.parametrize("first", [X, pd.DataFrame(X, columns=["a", "b"])], ids=["array", "frame"])
def test_after_a_warm_start_the_columns_are_those_of_the_last_fit(first):
    swapped = pd.DataFrame(X[:, ::-1], columns=["b", "a"])
    model = regressor(warm_start=True).fit(first, Y).fit(swapped, Y)
    assert list(model.feature_names_in_) == ["b", "a"]
    assert rmse(model.predict(swapped[["a", "b"]]), hill(X)) < NOISE


def test_only_a_search_that_was_cut_short_says_so(tmp_path):
    with pytest.warns(ConvergenceWarning, match="cut the search short"):
        model = regressor(**SEVERAL_ROUNDS, max_time=1e-9).fit(X, Y)
    model.save(tmp_path / "model.json")
    assert model.cut_short_ and load(tmp_path / "model.json").cut_short_
    with warnings.catch_warnings(action="error"):
        assert not model.set_params(max_time=600).fit(X, Y).cut_short_


def test_a_task_that_used_up_its_share_of_the_time_cuts_the_search_short(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("rbfront.tuning.clock.time", SimpleNamespace(monotonic=lambda: now[0]))

    class SlowAtFirst(Memetic):
        def advance(self, problem, state, round):
            now[0] = now[0] or round.clock.remaining + 1  # One of three shares of the cap
            return super().advance(problem, state, round)

    model = regressor(search=SlowAtFirst(), **SEVERAL_ROUNDS, max_time=6000, warm_start=True)
    with pytest.warns(ConvergenceWarning, match="cut the search short"):
        assert model.fit(X, Y).cut_short_ and now[0] < 2000
    assert not model.fit(X, Y).cut_short_
