"""Sobol indices of a fitted model, and how far they may be from those of the true function."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc, sobol_indices

from rbfront.data.matching import Key
from rbfront.design.sensitivity_inputs import Marginal, marginals_of, raw_at
from rbfront.design.sensitivity_outputs import Watched, error_shapes
from rbfront.model.model import Model

_BLOCK, _BLOCKS = 1024, 16  # Each block of a Sobol' sequence is balanced by itself.
_DRAWS, _DRAWN_ROWS, _ANCHORS = 48, 512, 256


def sensitivity(
    model: Model, inputs: Mapping[Key, Any] | None = None, target: Key | None = None
) -> pd.DataFrame:
    """The frame that `RBFEstimator.sensitivity` describes."""
    return indices_of(Watched.of(model, target), marginals_of(model, inputs))


def indices_of(watched: Watched, marginals: Sequence[Marginal]) -> pd.DataFrame:
    model = watched.model
    indices, variances = np.zeros((2, 2, len(marginals)))
    if varied := [k for k in _read_columns(model) if marginals[k].varies]:
        designs = _designs(marginals, varied)
        blocks = (map(watched.values, next(designs)) for _ in range(_BLOCKS))
        parts = np.array([_partial_variances(np.array([*block])).sum(axis=0) for block in blocks])
        indices[:, varied] = _shares(parts.sum(axis=0))
        variances[:, varied] = _shares(parts).var(axis=0, ddof=1) / _BLOCKS
        variances[:, varied] += _model_variances(watched, next(designs))
    # Sampling can carry an estimate a little past what is possible.
    total = indices[1].clip(0, 1)
    first, (first_std, total_std) = indices[0].clip(0, total), np.sqrt(variances)
    columns = {
        "first_order": first,
        "first_order_std": first_std,
        "total_order": total,
        "total_order_std": total_std,
        "distribution": [marginal.words for marginal in marginals],
    }
    return pd.DataFrame(columns, pd.Index([column.name for column in model.columns], name="input"))


def _read_columns(model: Model) -> list[int]:
    """By the network or by the posterior, which still doubts inputs that the network dropped."""
    features, posterior = model.network.features, model.front.posterior
    doubted = [features[k] for k in posterior.kernel.coordinates.read] if posterior else []
    return sorted({feature.column for feature in (*model.network.read_features, *doubted)})


def _designs(
    marginals: Sequence[Marginal], varied: Sequence[int]
) -> Iterator[Iterator[np.ndarray]]:
    """Blocks of Saltelli's design: raw rows A, B, and A with each varied column from B."""
    sequence = qmc.Sobol(2 * len(varied), bits=64, seed=0)

    def crossed(a: np.ndarray, b: np.ndarray) -> Iterator[np.ndarray]:
        yield from (a, b)
        for k in varied:
            yield np.where(np.arange(len(marginals)) == k, b, a)

    while True:
        shares = np.full((2, _BLOCK, len(marginals)), 0.5)
        shares[:, :, varied] = np.split(sequence.random(_BLOCK), 2, axis=1)
        yield crossed(*(raw_at(marginals, half) for half in shares))


def _partial_variances(values: np.ndarray) -> np.ndarray:
    """For a design's (2 + varied, outputs, rows): each output's first-order variances, its total
    ones, and its whole variance, in one row. Unlike indices, these add over blocks and outputs.
    """
    given = {"f_A": values[0], "f_B": values[1], "f_AB": values[2:]}
    result, n_outputs = sobol_indices(func=given, n=values.shape[2]), values.shape[1]
    shares = [
        np.reshape(part, (n_outputs, -1)) for part in (result.first_order, result.total_order)
    ]
    variances = values[:2].var(axis=(0, 2))
    variances[np.ptp(values[:2], axis=(0, 2)) == 0] = 0  # Not the rounding of a constant's mean
    return np.hstack([*shares, np.ones((n_outputs, 1))]) * variances[:, None]


def _shares(parts: np.ndarray) -> np.ndarray:
    """(..., 2, varied) first and total indices. Those of a constant are 0."""
    shares = parts[..., :-1] / np.maximum(parts[..., -1:], np.finfo(float).tiny)
    return shares.reshape(*parts.shape[:-1], 2, -1)


def _model_variances(watched: Watched, design: Iterable[np.ndarray]) -> np.ndarray | float:
    """The mean squared change of each index when likely errors are added to the model.

    The draws and the model meet the same rows, so that sampling errors cancel.
    """
    model = watched.model
    if not (model.front.posterior and isinstance(model.member.calibration, tuple)):
        return np.nan
    matrices = iter(design)
    first = next(matrices)
    raw = np.vstack([first[:_DRAWN_ROWS], *(matrix[:_DRAWN_ROWS].copy() for matrix in matrices)])
    shapes = error_shapes(model.front.posterior, model.network, raw, first[-_ANCHORS:], _DRAWS)
    parts = []
    for k, (values, errors) in enumerate(
        zip(watched.values(raw), watched.errors(raw), strict=True)
    ):
        # Rolling the draws gives each output errors of its own.
        drawn = np.vstack([values, values + errors * np.roll(shapes, k, axis=0)])
        parts.append(_partial_variances(drawn.reshape(len(drawn), -1, _DRAWN_ROWS).swapaxes(0, 1)))
    shares = _shares(np.sum(parts, axis=0))
    return np.mean((shares[1:] - shares[0]) ** 2, axis=0).clip(0, 1)
