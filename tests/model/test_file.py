import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators.quick import classifier, hill_samples, regressor
from hypothesis import given
from hypothesis import strategies as st
from model.file_reader import Reader, checksum
from network.learned import STAGES, with_stages
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

from rbfront import load
from rbfront.model.file import write_model
from rbfront.search import Memetic

pytestmark = pytest.mark.filterwarnings("ignore:Column 'id' is ignored")
ODD = 'é "\n*/<b>'


def samples(n, seed):
    (X, y), rng = hill_samples(n, seed, columns=3), np.random.default_rng(seed + 9)
    frame = pd.DataFrame(
        {
            "id": np.arange(n),
            "a": X[:, 0],
            ODD: np.where(X[:, 2] > 0.8, np.nan, X[:, 1]),
            "tail": np.sinh(3 * rng.normal(size=n)),
            "kind": rng.choice(["p", "q", ODD], n),
            "when": pd.to_datetime(rng.integers(10**9, size=n), unit="s", utc=True),
            "fixed": 4.0,
        }
    )
    return frame, y


X, y = samples(120, 0)
NEW = samples(30, 1)[0]
NEW.loc[0, "kind"], NEW.loc[1, "a"], NEW.loc[2, "fixed"], NEW.loc[3, "a"] = "new", np.nan, 5, 9
RECORDS = NEW.astype(object).where(NEW.notna(), None).to_dict("records")
FITS = {
    "spheres": lambda: regressor(max_units=2, cv=2, shape="sphere", trend="constant").fit(X, y),
    "no trend": lambda: regressor(max_units=1, cv=2, trend="none").fit(X, y),
    "two targets": lambda: regressor(max_units=2, cv=2, shape="axis", trend="linear").fit(
        X, np.column_stack([y, 1e6 * X["a"]])
    ),
    "classes": lambda: classifier(max_units=2, cv=2).fit(X, np.digitize(y, [0.2, 1]).astype(str)),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, models = tmp_path_factory.mktemp("models"), {name: fit() for name, fit in FITS.items()}
    for name, model in models.items():
        model.save(folder / name)
    return {name: (model, folder / name) for name, model in models.items()}


def outputs(model):
    return getattr(model, "predict_proba", model.predict)(NEW).reshape(len(NEW), -1)


def parsed(path):
    return json.loads(path.read_text(encoding="ascii"), parse_constant=pytest.fail)


@pytest.mark.parametrize("name", FITS)
def test_every_size_loads_bit_for_bit(saved, name, tmp_path):
    model, path = saved[name]
    loaded = load(path)
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    pd.testing.assert_frame_equal(
        loaded.front_.to_frame(), model.front_.to_frame(), check_exact=True
    )
    pd.testing.assert_frame_equal(loaded.history_, model.history_, check_exact=True)
    assert_array_equal(loaded.is_extrapolating(NEW), model.is_extrapolating(NEW))
    for size in model.front_.sizes:
        ours, theirs = model.select(size), loaded.select(size)
        assert_array_equal(outputs(theirs), outputs(ours))
        assert_array_equal(theirs.gradient(NEW), ours.gradient(NEW))
        if name != "classes":
            assert_array_equal(theirs.predict_interval(NEW), ours.predict_interval(NEW))
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("name", FITS)
def test_a_reader_written_from_the_docs_agrees(saved, name):
    model, path = saved[name]
    document = parsed(path)
    assert document["sha256"] == checksum(document)
    for size in (None, *model.front_.sizes):
        reader, ours = Reader(document, size), model if size is None else model.select(size)
        expected = outputs(ours)
        tolerance = 1e-10 * np.abs(expected).max()
        assert_allclose([reader.outputs(row) for row in RECORDS], expected, 1e-10, tolerance)
    assert_array_equal([reader.novelty(row) > 1 for row in RECORDS], model.is_extrapolating(NEW))
    if name == "classes":
        assert_array_equal([reader.label(row) for row in RECORDS], ours.predict(NEW))
        return
    for coverage in (0.33, 0.9, 0.9999):
        ends = np.reshape(ours.predict_interval(NEW, coverage), (2, len(NEW), -1)).swapaxes(0, 1)
        read = [reader.interval(row, coverage) for row in RECORDS]
        assert_allclose(read, ends, 1e-5, 1e-5 * np.abs(expected).max())  # v is a small difference.


def test_the_docs_name_every_field(saved):
    page = (Path(__file__).parents[2] / "docs" / "model-file.md").read_text(encoding="utf-8")
    document = parsed(saved["no trend"][1])
    member, features = document["front"][0], document["features"]
    parts = document, document["columns"][0], features[0], member, document["support"]
    words = {
        word for part in (*parts, member["calibration"][0], document["posterior"]) for word in part
    }
    kinds = {feature["kind"] for feature in features}
    assert kinds == {"linear", "asinh", "equals", "missing"}
    assert words | kinds <= set(re.findall(r'[`"](\w+)(?=[`"])', page))


def test_the_file_holds_no_rows(saved):
    support = parsed(saved["spheres"][1])["support"]
    k, feature = next((k, f) for k, f in enumerate(support["features"]) if f["column"] == 1)
    means = np.array(support["centers"])[:, k] * feature["scale"] + feature["center"]
    assert np.abs(means[:, None] - X["a"].to_numpy()).min() > 1e-9


def test_the_selected_size_is_saved(saved, tmp_path):
    saved["spheres"][0].select(1).save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").n_units_ == 1


def test_parameters_load_unless_they_are_code(tmp_path):
    weights = {np.True_: 2.0}
    model = classifier(search=Memetic(), cv=KFold(2), class_weight=weights, max_units=0)
    model.fit(X[["a"]], y > 0.5).save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").get_params() == model.get_params() | {"cv": "auto"}


def test_a_model_of_no_inputs_loads(tmp_path):
    regressor().fit(np.ones((3, 1)), [1, 2, 6]).save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert_allclose(loaded.predict([[1.0]]), 3, atol=0.01)
    assert_array_equal(loaded.is_extrapolating([[1.0], [2.0]]), [False, True])


def test_reformatting_is_no_damage(saved, tmp_path):
    model, path = saved["classes"]
    text = json.dumps(parsed(path), indent=4, sort_keys=True, ensure_ascii=False)
    (tmp_path / "pretty").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert_array_equal(outputs(load(tmp_path / "pretty")), outputs(model))


@given(place=st.floats(0, 0.999), byte=st.none() | st.binary(min_size=1, max_size=1))
def test_a_cut_or_a_changed_byte_is_refused_or_harmless(saved, place, byte):
    model, path = saved["spheres"]
    whole, damaged = path.read_bytes(), path.with_name("damaged")
    k = int(place * len(whole))
    damaged.write_bytes(whole[:k] if byte is None else whole[:k] + byte + whole[k + 1 :])
    try:
        loaded = load(damaged)
    except ValueError as error:
        assert re.search(
            "damaged|not an rbfront model|newer", str(error).removeprefix(str(damaged))
        )
    else:
        assert_array_equal(outputs(loaded), outputs(model))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"chosen": 0, "flat": False}, "is damaged: it has changed"),
        ({"version": 3}, "version 3, from a newer rbfront"),
        ({"version": None}, "is damaged"),
        ({"format": "rbfront checkpoint"}, "is not an rbfront model file"),
    ],
)
def test_an_edited_file_is_refused(saved, tmp_path, change, message):
    (tmp_path / "edited").write_text(json.dumps(parsed(saved["spheres"][1]) | change))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "edited")


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2\n", b"[1]", b'{"name": "x"}', pickle.dumps({}), b"[" * 5000],
    ids=len,
)
def test_a_foreign_file_is_refused(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(ValueError, match="not an rbfront model file"):
        load(tmp_path / "other")


def test_a_full_disk_leaves_the_old_model_whole(saved, tmp_path, monkeypatch):
    def write_half(path, text, **options):
        path.write_bytes(text[: len(text) // 2].encode())
        raise OSError("No space left on device")

    old, path = saved["spheres"][0], tmp_path / "model.json"
    old.save(path)
    monkeypatch.setattr(Path, "write_text", write_half)
    with pytest.raises(OSError, match="No space"):
        saved["classes"][0].save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert_array_equal(outputs(load(path)), outputs(old))


@pytest.mark.parametrize("name", ["two targets", "classes"])
@pytest.mark.parametrize("stages", [STAGES, *([stage] for stage in STAGES)])
def test_learned_stages_are_saved_whole_and_as_documented(saved, name, stages, tmp_path):
    model = with_stages(saved[name][0].model_, stages)
    write_model(model, tmp_path / "model")
    loaded, document = load(tmp_path / "model"), json.loads((tmp_path / "model").read_bytes())
    raw = loaded.to_raw(NEW)
    for member in model.front:
        expected, reader = member.network.predict(raw), Reader(document, member.n_units)
        assert_array_equal(loaded.select(member.n_units).network_.predict(raw), expected)
        errors = ([reader.outputs(row) for row in RECORDS] - expected) / member.network.scale
        assert abs(errors).max() < 1e-11
