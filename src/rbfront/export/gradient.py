"""The steps that follow a program's own, and give gradient[target, column].

The chain rule runs backwards from the network's sums to x, and then forwards from them to y. So a
gradient costs about one prediction for each sum, however many inputs or targets there are.
"""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from rbfront.export.program import (
    Array,
    Index,
    Program,
    Step,
    Total,
    is_missing,
    leading_to,
    step,
    where,
)
from rbfront.export.stages import Softmax, Sum, Units, Warps
from rbfront.model.model import Model


def gradient_steps(program: Program, model: Model) -> list[Step]:
    """As the estimators' `gradient`, it is NaN for a category or a missing value."""
    net, n_columns = program.net, len(model.columns)
    sums = next(s for s in program.stages if isinstance(s, Sum) and s.name != "axis")
    by_w = Array("ds_dw", (sums.size, len(net.features)))
    by_x = Array("ds_dx" if net.basis else "gradient", (sums.size, n_columns))
    steps = [
        *_through_units(program, sums, by_w),
        *_through_features(program, model, by_w, by_x),
        *_to_targets(program, sums, by_x),
    ]
    return leading_to("gradient", steps)


def _through_units(program: Program, sums: Sum, by_w: Array) -> Iterator[Step]:
    """The derivatives of the sums by w, the warped features."""
    o, f = Index("o", sums.size), Index("f", by_w.shape[1])
    slopes = next((program.weights(sums, name)[o, f] for name in sums.terms if name != "h"), None)
    named = {stage.name: stage for stage in program.stages}
    if not isinstance(units := named.get("h"), Units):
        yield step(by_w[o, f], slopes)
        return
    h, j = program.vectors["h"], Index("j", units.size)
    yield step(h[j], units.falloff(h[j]) * -2)

    def along(k: Index) -> Total:
        u, inverse_radius = program.offset(units, j, k)
        # A unit that is out of reach may lie infinitely far.
        term = where(h[j] < 0, u * inverse_radius * h[j], 0.0)
        return Total(j, term, program.weights(sums, "h")[o, j])

    if not isinstance(axes := named.get("axis"), Sum):
        yield step(by_w[o, f], slopes, along(f))
        return
    k, by_axis = Index("k", axes.size), Array("ds_daxis", (sums.size, axes.size))
    yield step(by_axis[o, k], None, along(k))
    matrix = program.weights(axes, *axes.terms)
    yield step(by_w[o, f], slopes, Total(k, by_axis[o, k], matrix[k, f]))


def _through_features(program: Program, model: Model, by_w: Array, by_x: Array) -> Iterator[Step]:
    x, o, rate = program.vectors["x"], Index("o", by_x.shape[0]), Array("dw_dx", by_w.shape[1:])
    warps = [s for s in program.stages if isinstance(s, Warps) and s.name in ("bend", "warp")]
    terms: list[list[Any]] = [[] for _ in model.columns]
    for k, f in enumerate(program.net.features):
        if f.transform.reads not in ("category", "gap"):
            slope = f.transform.slope((x[f.column] - f.center) / f.scale) * (f.gain / f.scale)
            for stage in warps:
                slope = slope * stage.warps[k].slope(program.vectors[stage.source][k])
            yield step(rate[k], slope)
            terms[f.column].append(by_w[o, k] * rate[k])
    seen = {feature.column for feature in model.network.features}
    for c, column in enumerate(model.columns):
        value = reduce(np.add, terms[c]) if terms[c] else 0.0
        if c in seen:
            value = where(is_missing(x[c], c, model.network.fences), np.nan, value)
        yield step(by_x[o, c], np.nan if column.kind == "category" else value)


def _to_targets(program: Program, sums: Sum, by_x: Array) -> Iterator[Step]:
    y, c = program.vectors["y"], Index("c", by_x.shape[1])
    later = [stage.name for stage in program.stages].index(sums.name) + 1
    for stage in program.stages[later:]:
        o, k = Index("o", *program.vectors[stage.name].shape), Index("k", by_x.shape[0])
        match stage:
            case Warps() if stage.limits is not None:
                low, high = program.limits(stage, o)
                yield step(by_x[o, c], by_x[o, c] * where((y[o] > low) & (y[o] < high), 1.0, 0.0))
            case Warps(_, source, warps):
                rate, s = Array("dy_ds", (stage.size,)), program.vectors[source]
                yield from (step(rate[n], warp.slope(s[n])) for n, warp in enumerate(warps))
                yield step(by_x[o, c], by_x[o, c] * rate[o])
            case Sum(_, terms):
                total = Total(k, by_x[k, c], program.weights(stage, *terms)[o, k])
                by_x = Array("gradient", (stage.size, c.size))
                yield step(by_x[o, c], None, total)
            case Softmax():
                mean = Array("mean_slope", (c.size,))
                yield step(mean[c], None, Total(k, y[k] * by_x[k, c]))
                yield step(by_x[o, c], y[o] * (by_x[o, c] - mean[c]))
