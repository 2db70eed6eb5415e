"""What the gradient and the check of every language should give."""

from dataclasses import replace

import numpy as np
from export.cases import Case, assemble, random_core
from numpy.testing import assert_allclose

from rbfront.data.columns import Column
from rbfront.model.support import Support
from rbfront.network import Feature

# Between them they have every stage, and every way for an index to have one value.
VARIED = (
    "spheres",
    "no trend",
    "trend alone",
    "no features",
    "cancelling",
    "far away",
    "hostile targets",
    "hostile labels",
    "learned classes",
    "learned offset",
    "learned tiny",
    "splines",
    "bounded and learned",
    "learned field",
    "coded",
)


def assert_gradient(actual, case, tolerance=1e-8):
    """Against the compiled predictor's, in deviations of the targets for one of each input."""
    model, raw = case
    expected = model.network.gradient(raw).reshape(len(raw), -1, raw.shape[1])
    expected[..., [column.kind == "category" for column in model.columns]] = np.nan
    scales = {feature.column: feature.scale for feature in model.network.features[::-1]}
    units = np.array([scales.get(k, 1.0) for k in range(raw.shape[1])]) / case.scale[:, None]
    actual = np.reshape(actual, expected.shape)
    assert_allclose(actual * units, expected * units, rtol=tolerance, atol=tolerance)


def probed():
    """A model, with rows that probe its ranges, and the flags that they deserve."""
    columns = [Column("volts"), Column("angle"), Column("grade", "category", ("a", "b", "c"))]
    columns += [Column("id", "ignored"), Column("unread")]
    features = [Feature(0), Feature(1, "sine"), Feature(1, "cosine"), Feature(2, "equals", 1.0)]
    raw = np.column_stack([np.linspace(2, 4.5, 30), np.linspace(0, 6, 30), np.arange(30) % 3])
    raw = np.column_stack([raw, np.full(30, np.nan), np.linspace(-1, 1, 30)])
    rng = np.random.default_rng(0)
    model = assemble(columns, features, random_core(rng, 3, 4, 1), raw).model
    support = Support.of((*features, Feature(4)), raw, rng)
    model = replace(model, support=support)
    rows = [
        ([2, 0, 0, np.nan, -1], [0, 0, 0, 0, 0]),
        ([4.5, 100, 2, 1e30, 1], [0, 0, 0, 0, 0]),
        ([1.99, -7, 3, 0, 0], [2, 0, 2, 0, 0]),
        ([4.51, 1, 0.5, 0, np.nan], [2, 0, 2, 0, 1]),
        ([np.nan, np.nan, np.nan, 0, 0], [1, 1, 1, 0, 0]),
        ([3, 1, -1, 0, np.inf], [0, 0, 2, 0, 2]),
    ]
    raw, flags = map(np.array, zip(*rows, strict=True))
    return Case(model, raw), flags
