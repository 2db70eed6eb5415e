"""Single precision: arranging a network for it, and its arithmetic as the C file does it."""

import numpy as np

from rbfront.export.plan import Plan
from rbfront.network import Feature
from rbfront.network.predictor import row_chunks

# Beyond this exponent a unit counts as zero, which keeps clear of underflow.
LARGEST_EXPONENT = 80.0


def arranged(plan: Plan) -> Plan:
    """The same function, with each linear feature subtracting a number that a float holds exactly.

    An offset then costs no more than the rounding of the input itself.
    """
    plan = plan.centered()
    return plan.rewritten([_with_exact_center(feature) for feature in plan.features])


def _with_exact_center(feature: Feature) -> Feature:
    if feature.kind != "linear" or abs(feature.center) > np.finfo(np.float32).max.item():
        return feature
    return feature._replace(center=float(np.float32(feature.center)))


def emulate(plan: Plan, raw: np.ndarray) -> np.ndarray:
    """Return the C file's (rows, outputs), rounding after each of its operations in turn.

    Library functions are taken to round correctly, and multiplications not to fuse with additions.
    """
    with np.errstate(all="ignore"):  # Overflow shows as an infinite error.
        blocks = [_outputs(plan, raw[rows]) for rows in row_chunks(len(raw), 256)]
    return np.concatenate(blocks, axis=1).T.astype(np.float64)


def _single(values: np.ndarray | float) -> np.ndarray:
    return np.asarray(values, dtype=np.float32)


def _rounded(function: np.ufunc, values: np.ndarray) -> np.ndarray:
    return _single(function(values.astype(np.float64)))


def _feature(feature: Feature, x: np.ndarray) -> np.ndarray:
    z = (x - _single(feature.center)) * _single(1 / feature.scale)
    if feature.kind == "asinh":
        z = np.copysign(_rounded(np.log, np.abs(z) + _single(np.hypot(z.astype(float), 1))), z)
    elif feature.kind != "linear":
        z = _single((x == feature.center) & (feature.kind == "equals"))
    z = _single(feature.gain) * z + _single(feature.shift)
    return np.where(np.isnan(x), _single(feature.fill), z)


def _outputs(plan: Plan, raw: np.ndarray) -> np.ndarray:
    z = [_feature(feature, _single(raw[:, feature.column])) for feature in plan.features]
    s = np.zeros((plan.n_units, len(raw)), np.float32)
    reciprocals = _single(1 / plan.full_radii)
    for values, centers, factors in zip(z, _single(plan.centers).T, reciprocals.T, strict=True):
        u = (values - centers[:, None]) * factors[:, None]
        s += u * u
    phi = np.where(s > LARGEST_EXPONENT, _single(0), _rounded(np.exp, -s))

    total = excess = np.zeros((len(plan.bias), len(raw)), np.float32)
    coefficients = _single(np.vstack([plan.weights, plan.slopes, plan.bias]))
    terms = [*phi, *z[: len(plan.slopes)], _single(1)]
    for weights, term in zip(coefficients, terms, strict=True):  # Kahan's summation
        addend = weights[:, None] * term - excess
        y = total + addend
        total, excess = y, (y - total) - addend
    if not plan.softmax:
        return y
    odds = _rounded(np.exp, y - y.max(axis=0))
    return odds / odds.cumsum(axis=0)[-1]  # Unlike sum, cumsum adds in order.
