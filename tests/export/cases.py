"""Models that every format must reproduce, each with raw rows to try it on."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from network.learned import STAGES, with_stages

from rbfront import RBFClassifier, RBFRegressor
from rbfront.data.columns import Column
from rbfront.model.front import Front, Member
from rbfront.model.model import Model
from rbfront.model.support import Support
from rbfront.network import Feature, Network, Predictor
from rbfront.network.basis import Basis
from rbfront.network.bounds import Bounds
from rbfront.network.fences import Fence

HOSTILE = (
    'it\'s "quoted" \'\'\'"""',
    "two\nlines\rand\x0ca bell\x07",
    "*/ int injected; /* //",
    "??/ ??= ???)",
    "a\ttab, and ends in \\",
    "<script>alert(1)</script>",
    "=1+1",
    "{=SUM(A1)} {{ 7 * 7 }}",
    r"$x_1^2$ 100% & #1 ~ \input{x} -- `a`",
    "température 温度 درجة \u202e\u2028",
    "<r>&amp;_x0041_</r>",
    "z1",
)
# Alike to Excel's =, MATCH and COUNTIF, or not text to Excel, and yet all different.
LOOKALIKES = ("red", "RED", "r*", "r?d", "red ", "~*", "007", "7", "True", ">0", "nan")
N_ROWS = 40


class Case(NamedTuple):
    model: Model
    raw: np.ndarray

    @property
    def expected(self):
        return self.model.network.predict(self.raw).reshape(len(self.raw), -1)

    @property
    def scale(self):
        return self.model.network.target_scale

    def error(self, outputs):
        """The largest, in standard deviations of the target, or in probability."""
        outputs = np.asarray(outputs, dtype=float).reshape(self.expected.shape)
        return (np.abs(outputs - self.expected) / self.scale).max()

    def cells(self):
        """The rows as a user has them: categories by name, times as dates, None for gaps."""
        cells = self.raw.astype(object)
        for k, column in enumerate(self.model.columns):
            for row, x in enumerate(self.raw[:, k]):
                if np.isnan(x):
                    cells[row, k] = None
                elif column.kind == "category":
                    cells[row, k] = column.categories[int(x)]
                elif column.kind == "time":
                    cells[row, k] = pd.Timestamp(int(x), unit="s").to_pydatetime()
        return cells


def assemble(columns, features, core, raw, classes=None, targets=None, offset=0.0, scale=1.0):
    n = core.n_outputs
    scaling = np.full(n, offset), np.full(n, scale)
    network = Predictor(len(columns), tuple(features), core, *scaling, classes is not None)
    standard = tuple(
        Feature(k, "linear", float(np.nanmean(raw[:, k])), float(np.nanstd(raw[:, k])))
        for k, column in enumerate(columns)
        if column.kind in ("number", "time")
    )
    support = Support.of(standard, raw, np.random.default_rng(0))
    targets = targets or tuple(f"y{o}" for o in range(n if classes is None else 1))
    front = Front((Member(network, {}),), core.n_units)
    return Case(Model(tuple(columns), targets, front, support, classes, named=True), raw)


def random_core(rng, n_units, d, n_outputs, trend="linear", spheres=False):
    return Network(
        rng.normal(size=(n_units, d)),
        rng.uniform(1, 2, size=(n_units, 1 if spheres else d)) * np.sqrt(max(d, 1)),
        rng.normal(size=(n_units, n_outputs)),
        rng.normal(size=({"none": 0, "constant": 1, "linear": 1 + d}[trend], n_outputs)),
    )


def numeric(n_units, d, n_outputs=1, *, center=3.0, spread=2.0, seed=0, **options):
    rng = np.random.default_rng(seed)
    shape = {name: options.pop(name) for name in ("trend", "spheres") if name in options}
    raw = center + spread * rng.normal(size=(N_ROWS, d))
    features = [Feature(k, "linear", center + spread / 7, spread, fill=0.25) for k in range(d)]
    core = random_core(rng, n_units, d, n_outputs, **shape)
    return assemble([Column(f"x{k}") for k in range(d)], features, core, raw, **options)


def mixed(names=("load", "income", "colour", "when", "id"), categories=LOOKALIKES, n=2, **options):
    """Every kind of column and feature, with gaps."""
    rng = np.random.default_rng(1)
    kinds = ("number", "number", "category", "time", "ignored")
    columns = [
        Column(name, kind, categories if kind == "category" else ())
        for name, kind in zip(names, kinds, strict=False)
    ]
    columns += [Column(name) for name in names[len(kinds) :]]
    raw = rng.normal(size=(N_ROWS, len(columns))).round(6)
    raw[:, 1] = (raw[:, 1] ** 5 * 1e3).round(3)
    raw[:, 2] = np.arange(N_ROWS) % len(categories)
    raw[:, 3] = 1.7e9 + (raw[:, 3] * 1e7).round()
    raw[15:][rng.uniform(size=raw[15:].shape) < 0.25] = np.nan
    raw[:, 4] = raw[-1] = np.nan
    features = [
        Feature(0, "linear", 0.1, 1.2, 0.9, -0.2, 0.3),
        Feature(0, "missing", gain=1.5, shift=-0.3, fill=1.2),
        Feature(1, "asinh", 12.5, 40.0, 0.4, 0.1, -0.1),
        *(Feature(2, "equals", float(c), 1.0, 1.5, -0.2, 0.05) for c in range(len(categories))),
        Feature(2, "missing", fill=1.0),
        Feature(3, "linear", 1.7e9 + 0.3, 1e7),
        *(Feature(k) for k in range(len(kinds), len(columns))),
    ]
    core = random_core(rng, 4, len(features), n)
    # Small slopes, but for the categories, so that many classes win a row.
    trend = core.trend * np.array([[0.1]] + [[3 if f.kind == "equals" else 0.1] for f in features])
    core = Network(core.centers, core.radii, core.weights, trend)
    return assemble(columns, features, core, raw, **options)


def cancelling(weight=1e5, center=3.0):
    """Pairs of wide units that nearly coincide, with huge weights of opposite sign."""
    rng = np.random.default_rng(2)
    centers = rng.normal(size=(6, 3)).repeat(2, axis=0) + rng.normal(size=(12, 3)) * 10 / weight
    radii = rng.uniform(5, 10, size=(6, 3)).repeat(2, axis=0)
    core = Network(centers, radii, np.tile([[weight], [-weight]], (6, 1)), [[0.5]])
    features = [Feature(k, "linear", center + 0.1, 1.1) for k in range(3)]
    raw = center + rng.normal(size=(N_ROWS, 3))
    return assemble([Column(name) for name in "abc"], features, core, raw)


def unscaled(offset):
    rng = np.random.default_rng(3)
    core = random_core(rng, 5, 2, 1, "constant", spheres=True)
    core = Network(core.centers + offset, core.radii, 1e3 * core.weights, core.trend)
    features = [Feature(k, fill=offset) for k in range(2)]
    raw = offset + rng.normal(size=(N_ROWS, 2))
    return assemble([Column("a"), Column("b")], features, core, raw, scale=1e3)


def featureless(n_units, **options):
    rng = np.random.default_rng(4)
    core = random_core(rng, n_units, 0, 2, "constant", spheres=True)
    return assemble([Column("a")], [], core, rng.normal(size=(N_ROWS, 1)), **options)


def far_away():
    case = numeric(3, 2, 3, classes=np.array([False, True, "maybe"], dtype=object))
    return Case(case.model, case.raw * np.logspace(0, 12, N_ROWS)[:, None])


def narrow():
    """One input, and a unit too narrow and too far out for its square to be expanded."""
    core = Network([[0.0], [4000.0]], [[1.0], [0.01]], [[1.0], [1.0]], np.empty((0, 1)))
    raw = 4000 + 0.01 * np.random.default_rng(5).normal(size=(N_ROWS, 1))
    return assemble([Column("a")], [Feature(0, scale=1 + 2e-8)], core, raw)


def learned(case, stages=STAGES):
    return Case(with_stages(case.model, stages), case.raw)


def bounded(case):
    """The first target is cut at both ends, the second at its top, and the third is free."""
    low, high = np.quantile(case.expected, [0.3, 0.7], axis=0).tolist()
    bounds = Bounds(low[0], high[0]), Bounds(high=high[1]), Bounds()
    network = replace(case.model.network, bounds=bounds)
    front = Front((Member(network, {}),), network.n_units)
    return Case(replace(case.model, front=front), case.raw)


def field(case, n_targets=7, bounds=False):
    """The outputs become the coefficients of waves. Bounds cut two targets of every three."""
    old = case.model.network
    waves = np.cos(np.outer(np.arange(len(old.scale)) + 0.5, np.linspace(0, 3, n_targets)))
    network = replace(old, basis=Basis(np.linspace(-2, 5, n_targets), waves))
    if bounds:
        ends = np.quantile(network.predict(case.raw), [0.2, 0.8], axis=0).T.tolist()
        kinds = [(Bounds(low, high), Bounds(low), Bounds()) for low, high in ends]
        network = replace(network, bounds=tuple(kind[t % 3] for t, kind in enumerate(kinds)))
    front = Front((Member(network, {}),), network.n_units)
    targets = tuple(f"y{t}" for t in range(n_targets))
    return Case(replace(case.model, front=front, targets=targets), case.raw)


def coded(case):
    """Two columns have codes, one of them at both ends."""
    fences = Fence(0, -1, -998.999), Fence(0, 1, 9.89999e37), Fence(1, 1, 999998.0)
    network, raw = replace(case.model.network, fences=fences), case.raw.copy()
    raw[2:4, 0], raw[3:5, 1] = (-999, 9.9e37), 999999
    front = Front((Member(network, {}),), network.n_units)
    return Case(replace(case.model, front=front), raw)


def fitted(noise=0.0, classify=False):
    rng = np.random.default_rng(6)
    X = pd.DataFrame({"speed": rng.uniform(10, 20, 120), "angle": rng.uniform(-1, 1, 120)})
    y = np.sin(X.speed / 3) + X.angle**2 + noise * rng.normal(size=120)
    if noise:
        X["grade"] = rng.choice(["low", "mid", "high"], 120)
        y += X.grade == "mid"
        X.loc[::9, "angle"] = np.nan
    settings = {"effort": 0.02, "max_units": 6, "cv": None, "random_state": 0}
    estimator = (RBFClassifier if classify else RBFRegressor)(**settings)
    estimator.fit(X, np.where(y > y.median(), "pass", "fail") if classify else y)
    return Case(estimator.model_, estimator.to_raw(X)[:N_ROWS])


def fitted_field():
    """Its coefficients are correlated, and its far end hardly varies."""
    X = np.random.default_rng(9).uniform(1, 2, (N_ROWS, 2))
    Y = X[:, :1] * np.exp(-X[:, 1:] * np.linspace(0, 6, 12))
    estimator = RBFRegressor(basis=3, effort=0.02, max_units=3, cv=None, random_state=0)
    return Case(estimator.fit(X, Y).model_, X)


@cache
def _default_fit(kind):
    rng = np.random.default_rng(7)
    X = rng.uniform(1, 4, (1600 if kind == "long" else 60, 3))
    y = np.sin(X[:, 0] - X[:, 1]) + X[:, 2] ** 0.5 + 0.3 * rng.normal(size=len(X))
    if kind == "exact":  # It has every warp, and the largest weights.
        y = np.exp(np.sin(np.log(X) @ [1, -2, 1]) + np.log(X[:, 0]))
    estimator = (RBFClassifier if kind == "classes" else RBFRegressor)(effort=0.01, cv=None)
    return estimator.set_params(random_state=0).fit(X, y > 1.5 if kind == "classes" else y)


def by_default(kind, place):
    """The member at a `place` on a default front, on rows in and around the training ones."""
    estimator = _default_fit(kind)
    raw = np.random.default_rng(8).uniform(0.5, 4.5, (N_ROWS, 3))
    return Case(estimator.select(estimator.front_.sizes[place]).model_, raw)


_BUILDERS = {
    "spheres": lambda: numeric(5, 3, trend="constant", spheres=True, offset=50.0, scale=7.0),
    "no trend": lambda: numeric(1, 1, trend="none"),
    "three targets": lambda: numeric(4, 2, 3),
    "tiny numbers": lambda: numeric(3, 2, center=1e-20, spread=1e-20, scale=1e-25),
    "trend alone": lambda: numeric(0, 2, 2),
    "constant alone": lambda: numeric(0, 2, trend="constant"),
    "nothing": lambda: numeric(0, 2, trend="none"),
    "no features": lambda: featureless(0, classes=np.array([False, True])),
    "units without features": lambda: featureless(2),
    "offset inputs": lambda: numeric(4, 2, center=1e9, spread=1.0),
    "unscaled": lambda: unscaled(5.0),
    "unscaled offset": lambda: unscaled(1e9),
    "cancelling": cancelling,
    "cancelling offset": lambda: cancelling(center=2000.0),
    "narrow": narrow,
    "far away": far_away,
    "mixed": mixed,
    "integer labels": lambda: mixed(n=3, classes=np.array([-1, 7, 20])),
    "date labels": lambda: numeric(2, 2, 2, classes=np.array(["2020", "2021"], "datetime64[D]")),
    "hostile targets": lambda: mixed(HOSTILE, HOSTILE, len(HOSTILE), targets=HOSTILE),
    "hostile labels": lambda: mixed(
        HOSTILE, HOSTILE, len(HOSTILE), classes=np.array(HOSTILE), targets=HOSTILE[2:3]
    ),
    "learned": lambda: learned(mixed(n=3, offset=50.0, scale=7.0)),
    "learned classes": lambda: learned(mixed(n=3, classes=np.array([-1, 7, 20]))),
    "learned offset": lambda: learned(numeric(4, 3, center=1e9, spread=1.0)),
    "learned tiny": lambda: learned(numeric(3, 3, center=1e-20, spread=1e-20, scale=1e-25)),
    "learned trend": lambda: learned(numeric(0, 3, 2)),
    "logarithms": lambda: learned(numeric(3, 3), ["bends", "unwarps"]),
    "splines": lambda: learned(numeric(3, 3), ["splines", "shared"]),
    "dense": lambda: learned(numeric(1500, 3)),
    "bounded": lambda: bounded(numeric(4, 2, 3)),
    "bounded and learned": lambda: bounded(learned(numeric(3, 3, 3))),
    "field": lambda: field(numeric(4, 2, 3)),
    "learned field": lambda: field(learned(mixed(n=3)), bounds=True),
    "coded": lambda: coded(learned(mixed())),
    "clean fit": fitted,
    "noisy fit": lambda: fitted(0.1),
    "fitted classifier": lambda: fitted(0.1, classify=True),
    "fitted field": fitted_field,
    "small default": lambda: by_default("exact", 3),
    "dense default": lambda: by_default("exact", -1),
    "dense default classifier": lambda: by_default("classes", -1),
    "default on many rows": lambda: by_default("long", 6),
    "largest": lambda: numeric(500, 200, 26, spheres=True, classes=np.arange(26)),
}
NAMES = tuple(_BUILDERS)


@cache
def case_named(name):
    return _BUILDERS[name]()
