"""What the other rows say of each row's targets, by a dense network that suspects cannot bend."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from rbfront.network.units import profile_expression
from rbfront.training.scaling import location_and_spread
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense import groups as make
from rbfront.tuning.dense.bending import Bender
from rbfront.tuning.dense.blocks import blocks_of
from rbfront.tuning.dense.descent import Hypothesis, descend
from rbfront.tuning.dense.likelihood import Likelihood
from rbfront.tuning.dense.screening import few_inputs
from rbfront.tuning.samples import Samples

_LEARNED_ROWS, _BLOCK, _BLOCK_OF_MANY, _MANY_ROWS = 300, 224, 112, 2000
_MOST_INPUTS, _MOST_ROUNDS, _NEIGHBOURS = 32, 4, 8
_SUSPECT = 4.0  # Deviations. Suspicion only keeps a row from teaching; it sets none aside.
_MOST_SUSPECTS = 0.15
_ROUNDING = 1e-7  # Of a standardised target
_FARTHEST = 1e50


class LeftOut(NamedTuple):
    """Residuals from the rows that are not suspects. Matrices are (rows, targets) or as noted."""

    suspects: np.ndarray  # A mask
    surprises: np.ndarray  # On the warped scale, over the deviation that is expected of each
    targets: np.ndarray  # Standardised
    residuals: np.ndarray  # On the same scale
    neighbours: np.ndarray  # (rows, a few), nearest first
    outermost: np.ndarray  # A mask of the rows beyond the range that the others have in an input


def left_out(samples: Samples, clock: Clock) -> LeftOut | None:
    """For shuffled rows with targets in any units. None if time runs out, or nothing fits."""
    first = np.arange(min(samples.n_rows, _LEARNED_ROWS))
    suspects = _far_out(samples.targets)
    for _ in range(_MOST_ROUNDS):
        teachers = first[~suspects[first]]
        scaled = _standardised(samples, teachers)
        if not (fitted := _fit(scaled.take(teachers), clock)):
            return None
        found = _examine(fitted, scaled.take(first), suspects[first], clock)
        if not found:
            return None
        # Only a new suspect that carried much of the misfit can have bent the network.
        squares = (found.surprises**2).max(axis=1)
        bent = squares[found.suspects & ~suspects[first]].sum() > squares[~found.suspects].sum() / 2
        freed = (suspects[first] & ~found.suspects).any() and found.suspects.any()
        suspects[first] = found.suspects
        if not (bent or freed):
            break
    assert fitted
    return found if len(first) == samples.n_rows else _examine(fitted, scaled, suspects, clock)


def predictability(samples: Samples, clock: Clock) -> float:
    """The share of the targets' variance that the inputs explain, in rows that are left out."""
    rows = np.arange(min(samples.n_rows, _LEARNED_ROWS))
    fitted = _fit(_standardised(samples, rows).take(rows), clock)
    return 1 - fitted.left_out_loss if fitted else 1.0


def _far_out(targets: np.ndarray) -> np.ndarray:
    """The first suspects, judged without the inputs."""
    low, high = np.quantile(targets, [0.1, 0.9], axis=1, keepdims=True)
    beyond = np.maximum(low - targets, targets - high)
    far = ((beyond > 0.75 * (high - low)) & (high > low)).any(axis=0)
    return far if far.mean() < 0.5 else np.zeros_like(far)


def _standardised(samples: Samples, rows: np.ndarray) -> Samples:
    mean, spread = np.array([location_and_spread(y[rows]) for y in samples.targets]).T[:, :, None]
    with np.errstate(over="ignore"):
        targets = (samples.targets - mean) / np.where(spread > 0, spread, 1.0)
    return replace(samples, targets=targets.clip(-_FARTHEST, _FARTHEST))


def _fit(samples: Samples, clock: Clock) -> Hypothesis | None:
    if clock.expired or not samples.n_inputs or not samples.targets.any():
        return None
    if (read := few_inputs(samples)) is None:
        strengths = np.linalg.norm(samples.inputs @ samples.targets.T, axis=1)
        read = np.argsort(-strengths, kind="stable")
    free = np.ones(samples.n_outputs, bool)
    rows = np.arange(samples.n_rows)[None]
    likelihood = Likelihood(samples, rows, free, np.sort(read[:_MOST_INPUTS]))
    targets = Bender(samples.targets, samples.targets, free).even()
    groups = make.for_values(len(likelihood.read), exact=False)
    groups |= make.bends(likelihood.input_bender.even(), targets if len(free) <= 4 else None)
    return descend(likelihood, groups, clock)


def _examine(
    fitted: Hypothesis, samples: Samples, suspects: np.ndarray, clock: Clock
) -> LeftOut | None:
    """Rows go in blocks of neighbours, so the cost is linear."""
    covariance, bends, n = fitted.evaluation.covariance, fitted.bends, samples.n_rows
    inputs, sums = bends.bent(samples.inputs), bends.sums_for(samples.targets).T
    points = covariance.metric @ inputs
    blocks = list(blocks_of(points, _BLOCK if n <= _MANY_ROWS else _BLOCK_OF_MANY))
    for row in range(len(blocks) * len(blocks[0]), n):  # Each leftover joins its nearest row.
        gaps = ((points - points[:, [row]]) ** 2).sum(axis=0)
        k = int(np.argmin([gaps[block].min() for block in blocks]))
        blocks[k] = np.append(blocks[k], row)
    suspects, neighbours = suspects.copy(), np.empty((n, _NEIGHBOURS), int)
    misses, surprises = np.empty_like(sums), np.empty_like(sums)
    for rows in blocks:
        if clock.expired:
            return None
        squares = cdist(points[:, rows].T, points[:, rows].T, "sqeuclidean")
        matrix = profile_expression(squares, covariance.roughness) + 1
        matrix += covariance.trend * inputs[:, rows].T @ inputs[:, rows]
        noise = covariance.noise / samples.weights[rows] + 100 * covariance.least_noise(len(rows))
        try:
            found = _peel(matrix + np.diag(noise), sums[rows], suspects[rows])
        except np.linalg.LinAlgError:
            return None
        suspects[rows], misses[rows], surprises[rows] = found
        np.fill_diagonal(squares, np.inf)
        neighbours[rows] = rows[np.argsort(squares, axis=1)[:, :_NEIGHBOURS]]
    y = samples.targets.T
    # Undoing a strong warp can throw a prediction far beyond every target.
    ends = np.minimum(y, y[~suspects].min(axis=0)), np.maximum(y, y[~suspects].max(axis=0))
    predicted = bends.unwarped((sums - misses).T).T.clip(*ends)
    known = inputs[:, ~suspects]
    beyond = (known.min(axis=1) > inputs.T) | (known.max(axis=1) < inputs.T)
    # Nothing is known of a category that only suspects have.
    usual = samples.inputs[:, ~suspects]
    fixed = np.ptp(usual, axis=1) == 0
    surprises[(samples.inputs[fixed] != usual[fixed, :1]).any(axis=0)] = 0
    return LeftOut(suspects, surprises, y, y - predicted, neighbours, beyond.any(axis=1))


def _peel(
    matrix: np.ndarray, targets: np.ndarray, suspects: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Suspect the worst row, one at a time, since a wild row makes its neighbours look wild."""
    most = int(_MOST_SUSPECTS * len(targets))
    if 2 * suspects.sum() > len(suspects):  # The block lies on a peak.
        suspects = np.zeros_like(suspects)
    for turn in range(most + 2):
        misses, deviations = _left_out(matrix, targets, suspects)
        surprises = misses / deviations[:, None]
        usual = np.quantile(abs(surprises[~suspects]), 0.8, axis=0) / 1.28  # As for a normal
        surprises /= np.maximum(usual, _ROUNDING / deviations[:, None])
        sizes = abs(surprises).max(axis=1)
        updated = suspects & (sizes > _SUSPECT)
        worst = np.where(suspects, 0, sizes).argmax()
        updated[worst] |= sizes[worst] > _SUSPECT and updated.sum() < most
        if turn > most or (updated == suspects).all():
            break
        suspects = updated
    return suspects, misses, surprises


def _left_out(
    matrix: np.ndarray, targets: np.ndarray, suspects: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Residuals and their deviations, as in Rasmussen and Williams (2006), Eq. (5.12)."""
    kept = ~suspects
    whitener = lapack.dtrtri(np.linalg.cholesky(matrix[kept][:, kept]), lower=True)[0]
    white, across = whitener @ targets[kept], whitener @ matrix[kept][:, suspects]
    misses, variances = np.empty_like(targets), np.empty(len(targets))
    variances[kept] = 1 / (whitener**2).sum(axis=0)
    misses[kept] = whitener.T @ white * variances[kept, None]
    variances[suspects] = matrix.diagonal()[suspects] - (across**2).sum(axis=0)
    misses[suspects] = targets[suspects] - across.T @ white
    return misses, np.sqrt(variances.clip(variances[kept].min() / 2))
