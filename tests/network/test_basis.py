"""A predictor whose outputs are the coefficients of a basis."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbfront.data.columns import Column
from rbfront.model.file import read_model, write_model
from rbfront.model.front import Front, Member
from rbfront.model.model import Model
from rbfront.model.support import Support
from rbfront.network import Feature, Network, Predictor
from rbfront.network.basis import Basis
from rbfront.network.bounds import Bounds
from rbfront.network.storage import stored_numbers

rng = np.random.default_rng(0)
X = rng.normal(size=(30, 2))
CORE = Network(X[:4], np.ones((4, 1)), rng.normal(size=(4, 3)), rng.normal(size=(3, 3)))
INNER = Predictor(2, (Feature(0), Feature(1)), CORE, rng.normal(size=3), np.array([3, 2, 0.5]))
BASIS = Basis(rng.normal(size=7), rng.normal(size=(3, 7)))
FIELD = replace(INNER, basis=BASIS, bounds=(Bounds(0.0),) * 7)


def test_the_bounds_hold_after_the_basis():
    expected = BASIS.mean + np.einsum("rk,kt->rt", INNER.predict(X), BASIS.modes)
    assert (expected < 0).any()
    assert_allclose(FIELD.predict(X), expected.clip(0), atol=1e-12)
    assert FIELD.n_targets == 7
    assert stored_numbers(FIELD) == stored_numbers(FIELD.before_basis) + 28


def test_the_gradient_matches_finite_differences():
    steps = [FIELD.predict(X + h) - FIELD.predict(X - h) for h in 1e-6 * np.eye(2)]
    assert_allclose(FIELD.gradient(X), np.stack(steps, axis=2) / 2e-6, atol=1e-6)


def test_a_basis_survives_pickling_and_the_model_file(tmp_path):
    errors = {"train_error": 1.0, "validation_error": np.nan, "validation_se": np.nan}
    support = Support.of(FIELD.features, X, np.random.default_rng(0))
    columns = Column("a", "number"), Column("b", "number")
    front = Front((Member(FIELD, errors),), 4)
    write_model(Model(columns, tuple("tuvwxyz"), front, support, flat=False), tmp_path / "m.json")
    for copy in (read_model(tmp_path / "m.json").network, pickle.loads(pickle.dumps(FIELD))):
        assert_array_equal(copy.predict(X), FIELD.predict(X))


def test_a_basis_must_match_the_network():
    with pytest.raises(ValueError, match="do not match"):
        replace(INNER, basis=Basis(BASIS.mean, BASIS.modes[:2]))
