"""Files with a true checksum and wrong contents give a sound model, or one clear error."""

import copy
import json
import os
import random
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest
from model.file_reader import checksum
from network.learned import with_stages
from released.cases import FILES, N_TRAINING, search, table

from rbfront import load
from rbfront.cli.summary import describe, front_lines
from rbfront.model.file import read_model, write_model

ROWS = table()[:N_TRAINING]
GONE = object()
RICH = ("front", "coordinates", "support", "forecasting")
VALUES = [GONE, None, True, 0, 1, -1, 99, 10**30, 0.5, -1e30, 1e308, 5e-324, np.nan, np.inf]
VALUES += ["", "x", "linear", "category", "<U999999999", [], [0], [[]], [[1.0]], {}, {"x": 1}]


def parsed(name):
    if name == "learned.json":
        with tempfile.TemporaryDirectory() as folder:
            write_model(with_stages(read_model(FILES / "regressor.json")), Path(folder, name))
            return json.loads(Path(folder, name).read_bytes())
    return json.loads((FILES / name).read_bytes())


def changed(document, place, value):
    parent = document = copy.deepcopy(document)
    for key in place[:-1]:
        parent = parent[key]
    if value is GONE:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    return document


def signed(document, path):
    path.write_text(json.dumps(document | {"sha256": checksum(document)}))
    return path


@pytest.mark.parametrize(
    ("name", "place", "value", "reason"),
    [
        ("regressor", ("support",), GONE, "missing required field `support`"),
        ("regressor", ("features", 0, "scale"), GONE, r"field `scale` - at `\$.features\[0\]`"),
        ("regressor", ("features", 0, "scale"), 0, r"\$.features\[0\].scale"),
        ("regressor", ("features", 0, "column"), 99, "features .* do not match"),
        ("regressor", ("features", 0, "kind"), "cubic", "'cubic'"),
        ("regressor", ("columns", 0, "kind"), "colour", "'colour'"),
        ("regressor", ("chosen",), 77, "no network of 77 units"),
        ("regressor", ("front",), [], r"\$.front"),
        ("regressor", ("front", 1, "centers"), [[0.0]], "shapes do not form a network"),
        ("regressor", ("front", 1, "radii", 0, 0), 0, "radii must be positive"),
        ("regressor", ("front", 1, "weights", 0, 0), np.nan, "Out of range float"),
        ("regressor", ("front", 1, "weights", 0, 0), 1e308, "outputs overflow"),
        ("regressor", ("front", 1, "errors", "train_error"), GONE, "errors must include"),
        ("regressor", ("front", 1, "calibration", "multiples", 3), GONE, "needs the shapes"),
        ("regressor", ("support", "features", 0, "column"), 99, "column that is not there"),
        ("regressor", ("support", "radii", 0), 0, "radii must be positive"),
        ("regressor", ("settings", "n_jobs"), "x", "n_jobs must be"),
        ("learned", ("front", 1, "roughness"), -1, r"\$.front\[1\].roughness"),
        ("learned", ("front", 1, "coordinates", "read", 0), 99, "features .* do not match"),
        ("learned", ("front", 1, "coordinates", "bends", 0), GONE, "do not form a network"),
        ("learned", ("front", 1, "coordinates", "bends", 0, "reach"), 0, "must not be zero"),
        ("learned", ("front", 1, "coordinates", "matrix", 0, 0), 1e308, "of a usual size"),
        ("learned", ("front", 1, "coordinates", "splines"), [0.5], "do not form a network"),
        ("learned", ("front", 1, "coordinates", "unwarps", 0, "top"), GONE, "field `top`"),
        ("newrb", ("settings", "search", "settings", "spread"), -1, "spread must be"),
        ("classifier", ("classes", "labels", 0), GONE, "do not form a network"),
        ("classifier", ("classes", "dtype"), "<U999999999", r"\$.classes.dtype"),
        ("classifier", ("classes",), {"labels": [0] * 999, "dtype": "<U99999"}, "over 100 MB"),
        ("forecaster", ("forecasting", "horizon"), 0, r"\$.horizon"),
        ("forecaster", ("forecasting", "tail", "values", 0), None, "must start with 2 values"),
        ("forecaster", ("forecasting", "axis", "calendar", "weekdays"), "x", "weekmask"),
        ("forecaster", ("forecasting", "settings", "limits"), [2, 1], "limits must be"),
    ],
)
def test_the_error_names_what_is_wrong(name, place, value, reason, tmp_path):
    path = signed(changed(parsed(f"{name}.json"), place, value), tmp_path / "file")
    with pytest.raises(ValueError, match=f"file is damaged: .* form a model .*{reason}"):
        load(path)


@pytest.mark.parametrize(
    ("place", "value", "reason"),
    [
        (("seed",), -1, r"\$.seed"),
        (("rounds_done",), GONE, "`rounds_done`"),
        (("states", 0, 0, "memory", "rounds"), GONE, "'rounds'"),
        (("states", 0, 0, "memory", "losses"), [[1], [0.5]], "of its own networks"),
        (("states", 1), GONE, "each run needs a state"),
        (("states", 0, 0, "first_generation"), 99, "history must reach"),
        (("states", 0, 0, "elites", 1, "radii", 1, 0), 0, "radii must be positive"),
        (("states", 0, 0, "elites", 1, "centers", 0), [7, 7], "reshape"),
    ],
)
def test_a_wrong_checkpoint_is_refused_and_kept(place, value, reason, tmp_path):
    path = signed(changed(parsed("memetic.checkpoint"), place, value), tmp_path / "file")
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"file is damaged: .* form a checkpoint .*{reason}"):
        search("memetic", path)
    assert path.read_bytes() == before


def some_place(document, rng):
    """A random descent, which visits a lone field as often as a whole matrix."""
    place, part = [], dict(list(document.items())[3:])  # Without the header
    while isinstance(part, dict | list) and part and (not place or rng.random() < 0.85):
        keys = list(part) if isinstance(part, dict) else range(len(part))
        big = [key for key in keys if key in RICH and part[key]]
        place.append(rng.choice([*keys, *big * 4]))
        part = part[place[-1]]
    return place


def numbers_from(name, model):
    """What the model says of its training rows, unless it now names other columns."""
    if name == "forecaster":
        return [model.forecast(3, ROWS[["b"]].to_numpy()[:3])]
    X = ROWS[list(model.feature_names_in_)]
    found = [model.model_.support.novelty(model.to_raw(X))]
    for one in map(model.select, model.front_.sizes):
        found.append(getattr(one, "predict_proba", one.predict)(X))
        if name != "classifier" and one.model_.member.calibration:
            found += one.predict_interval(X)
    return found


@pytest.mark.parametrize(
    "name", ["regressor", "targets", "classifier", "forecaster", "newrb", "learned"]
)
def test_any_changed_field_gives_finite_numbers_or_one_error(name, tmp_path):
    """RBFRONT_FUZZ sets the number of changes, for a longer run."""
    document, rng, opened = parsed(f"{name}.json"), random.Random(0), []
    for _ in range(int(os.environ.get("RBFRONT_FUZZ", 150))):
        place, value = some_place(document, rng), rng.choice(VALUES)
        path = signed(changed(document, place, value), tmp_path / "file")
        try:
            model = load(path)
        except ValueError as error:
            assert str(error).startswith(f"{path} is damaged"), (place, value)
            opened.append(False)
            continue
        opened.append(True)
        assert describe(read_model(path)) and front_lines(read_model(path))
        another = place[0] in ("columns", "named") or place == ["forecasting"]
        if not another:  # Those changes make a sound model of another table.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                numbers = numbers_from(name, model)
            assert all(np.isfinite(part).all() for part in numbers), (place, value)
    assert 0.05 < np.mean(opened) < 0.5
