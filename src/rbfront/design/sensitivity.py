"""Sobol indices of a fitted model, and how far they may be from those of the true function."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc, sobol_indices

from rbfront.data.matching import Key
from rbfront.design.sensitivity_inputs import Marginal, marginals_of, raw_at
from rbfront.design.sensitivity_outputs import Watched
from rbfront.model.model import Model

_BLOCKS, _DRAWS = 16, 48
_MOST_BLOCK_ROWS, _MOST_PREDICTIONS = 1024, 2**15  # Of a block. Many inputs get fewer rows.
_TINY = 1e-300


def sensitivity(
    model: Model, inputs: Mapping[Key, Any] | None = None, target: Key | None = None
) -> pd.DataFrame:
    """The frame that `RBFEstimator.sensitivity` describes."""
    return indices_of(Watched.of(model, target), marginals_of(model, inputs))


def indices_of(watched: Watched, marginals: Sequence[Marginal]) -> pd.DataFrame:
    model = watched.model
    indices, variances = np.zeros((2, 2, len(marginals)))
    if varied := [k for k in _read_columns(model) if marginals[k].varies]:
        # Each block of a Sobol' sequence is balanced by itself, if its size is a power of two.
        n_rows = min(_MOST_PREDICTIONS >> (len(varied) - 1).bit_length(), _MOST_BLOCK_ROWS)
        designs = islice(_designs(marginals, varied, n_rows), _BLOCKS)
        blocks = (map(watched.values, design) for design in designs)
        parts = np.array([_partial_variances(np.array([*block])).sum(axis=0) for block in blocks])
        indices[:, varied] = _shares(parts.sum(axis=0))
        variances[:, varied] = _shares(parts).var(axis=0, ddof=1) / _BLOCKS
        if watched.has_errors:
            own, missed = _model_variances(watched, marginals, varied, n_rows // 2)
            variances[:, varied] += own
            # All that the model misses could be the work of an input that it does not read.
            variances[:, [m.varies and k not in varied for k, m in enumerate(marginals)]] = (
                missed**2
            )
    if not watched.has_errors:
        variances[:] = np.nan
    # Sampling can carry an estimate a little past what is possible.
    total = indices[1].clip(0, 1)
    first, (first_std, total_std) = indices[0].clip(0, total), np.sqrt(variances)
    columns = {
        "first_order": first,
        "first_order_std": first_std,
        "total_order": total,
        "total_order_std": total_std,
    }
    names = [column.name for column in model.columns]
    frame = pd.DataFrame(columns, pd.Index(names, name="input"))
    frame.attrs["distributions"] = {name: m.words for name, m in zip(names, marginals, strict=True)}
    return frame


def _read_columns(model: Model) -> list[int]:
    """By the network or by the posterior, which still doubts inputs that the network dropped."""
    features, posterior = model.network.features, model.front.posterior
    doubted = [features[k] for k in posterior.kernel.coordinates.read] if posterior else []
    return sorted({feature.column for feature in (*model.network.read_features, *doubted)})


def _designs(
    marginals: Sequence[Marginal], varied: Sequence[int], n_rows: int
) -> Iterator[Iterator[np.ndarray]]:
    """Blocks of Saltelli's design: raw rows A, B, and A with each varied column from B."""
    sequence = qmc.Sobol(2 * len(varied), bits=64, seed=0)

    def crossed(a: np.ndarray, b: np.ndarray) -> Iterator[np.ndarray]:
        yield from (a, b)
        for k in varied:
            yield np.where(np.arange(len(marginals)) == k, b, a)

    while True:
        shares = np.full((2, n_rows, len(marginals)), 0.5)
        shares[:, :, varied] = np.split(sequence.random(n_rows), 2, axis=1)
        yield crossed(*(raw_at(marginals, half) for half in shares))


def _partial_variances(values: np.ndarray) -> np.ndarray:
    """For a design's (2 + varied, outputs, rows): each output's first-order variances, its total
    ones, and its whole variance, in one row. Unlike indices, these add over blocks and outputs.
    """
    # SciPy fails on one input and one output, so B goes in as a further input, and is dropped.
    given = {"f_A": values[0], "f_B": values[1], "f_AB": values[1:]}
    result, n_outputs = sobol_indices(func=given, n=values.shape[2]), values.shape[1]
    shares = [
        part.reshape(n_outputs, -1)[:, 1:] for part in (result.first_order, result.total_order)
    ]
    variances = values[:2].var(axis=(0, 2))
    variances[np.ptp(values[:2], axis=(0, 2)) == 0] = 0  # Not the rounding of a constant's mean
    return np.hstack([*shares, np.ones((n_outputs, 1))]) * variances[:, None]


def _shares(parts: np.ndarray) -> np.ndarray:
    """(..., 2, varied) first and total indices. Those of a constant are 0."""
    shares = parts[..., :-1] / np.maximum(parts[..., -1:], _TINY)
    return shares.reshape(*parts.shape[:-1], 2, -1)


def _model_variances(
    watched: Watched, marginals: Sequence[Marginal], varied: Sequence[int], n_rows: int
) -> tuple[np.ndarray, float]:
    """The mean squared change of each index when likely errors are added to the model, and those
    errors' share of the variance. Draws and model meet the same rows, so sampling errors cancel.
    """
    raw = np.vstack([*next(_designs(marginals, varied, n_rows))])
    shapes = watched.error_shapes(marginals, raw, _DRAWS)
    predicted, errors, parts = watched.values(raw), watched.errors(raw), []
    for k, values in enumerate(predicted):
        # Rolling the draws gives each output errors of its own.
        drawn = np.vstack([values, values + errors[k] * np.roll(shapes, k, axis=0)])
        parts.append(_partial_variances(drawn.reshape(len(drawn), -1, n_rows).swapaxes(0, 1)))
    shares = _shares(np.sum(parts, axis=0))
    missed = np.mean(errors**2) / (np.mean(errors**2) + predicted.var(axis=1).mean() + _TINY)
    return np.mean((shares[1:] - shares[0]) ** 2, axis=0).clip(0, 1), float(missed)
