"""Filling the gaps of a field, from runs with like inputs and from runs that look alike.

Each target, down the rows, is a Gaussian process. With P the inverse of the rows' covariance, its
missing cells m are -P[m, m]^-1 P[m, known] z[known]. That covariance is at first a dense
network's, and then more and more the one that the filled rows themselves show.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rbfront.network.units import activations
from rbfront.search.base import Problem
from rbfront.training.recoding.modes import Modes
from rbfront.training.recoding.pilots import Pilot
from rbfront.tuning.clock import Clock

_BLOCK, _MOST_CELLS = 160, 2_000_000
_PILOTS, _PILOT_ROWS, _PILOT_TARGETS, _PILOT_MODES = 3, 320, 500, 16
_STEPS, _FALL = 5, 5.0
_ROUNDING = 1e-12  # Of the trace

RowCovariance = Callable[[np.ndarray], np.ndarray]  # Among the rows with these (inputs, rows)


def completed(cells: np.ndarray, problem: Problem, clock: Clock) -> np.ndarray:
    """(rows, targets) standardised cells, with NaN in the gaps. The problem has their inputs."""
    mean = np.nansum(cells, axis=0) / np.maximum((~np.isnan(cells)).sum(axis=0), 1)
    cells, inputs = cells - mean, problem.samples.inputs
    some = cells[:_PILOT_ROWS, :: math.ceil(cells.shape[1] / _PILOT_TARGETS)]
    filled = np.nan_to_num(some)
    covariance: RowCovariance = _unrelated
    for _ in range(_PILOTS):  # Each learns from better guesses than the last.
        covariance = _learned(filled, problem, clock) or covariance
        filled = _filled(some, inputs, covariance, 0)
    return _filled(cells, inputs, covariance, _STEPS) + mean


def _unrelated(inputs: np.ndarray) -> np.ndarray:
    return np.eye(inputs.shape[1]) + 1


def _learned(cells: np.ndarray, problem: Problem, clock: Clock) -> RowCovariance | None:
    assert problem.hints
    modes = Modes.of(cells, _PILOT_MODES)
    if not (count := len(modes.axes)):
        return None
    samples = replace(problem.samples.take(slice(len(cells))), targets=modes.coefficients(cells).T)
    fixed = {"free_targets": np.zeros(count, bool), "target_zeros": np.zeros(count)}
    hints = replace(problem.hints, **fixed)  # type: ignore[arg-type]
    if not (pilot := Pilot.of(Problem(samples, hints=hints), clock)):
        return None
    coordinates, radii, (_, roughness, trend, noise), _ = pilot.learner.process(pilot.best)

    def covariance(inputs: np.ndarray) -> np.ndarray:
        warped = coordinates.warped(inputs)
        points = coordinates.mapped(warped)
        units = activations(points, points.T.copy(), radii, roughness=roughness)
        return units + 1 + trend * warped.T @ warped + noise * np.eye(len(units))

    return covariance


def _filled(cells: np.ndarray, inputs: np.ndarray, prior: RowCovariance, steps: int) -> np.ndarray:
    """In blocks of rows, so that the cost is linear in them."""
    filled = np.nan_to_num(cells)
    for rows in np.array_split(np.arange(len(cells)), math.ceil(len(cells) / _BLOCK)):
        gaps, covariance = _by_count(np.isnan(cells[rows])), prior(inputs.take(rows, axis=1))
        precision = _inverse(covariance)
        block = _conditioned(filled[rows], gaps, precision)
        covariance *= np.vdot(precision, block @ block.T) / len(rows) + 1e-100
        for step in range(steps):
            precision = _inverse(block @ block.T + covariance / _FALL**step)
            block = _conditioned(filled[rows], gaps, precision)
        filled[rows] = block
    return filled


def _inverse(covariance: np.ndarray) -> np.ndarray:
    return np.linalg.inv(covariance + _ROUNDING * covariance.trace() * np.eye(len(covariance)))


def _by_count(missing: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Batches of columns with equally many gaps: (columns, 1), and their (columns, gaps) rows."""
    counts, batches = missing.sum(axis=0), []
    for count in np.unique(counts[counts > 0]):
        columns = np.flatnonzero(counts == count)
        for part in np.array_split(columns, math.ceil(len(columns) * count**2 / _MOST_CELLS)):
            batches.append((part[:, None], np.nonzero(missing.T[part])[1].reshape(-1, count)))
    return batches


def _conditioned(
    cells: np.ndarray, gaps: list[tuple[np.ndarray, np.ndarray]], precision: np.ndarray
) -> np.ndarray:
    """Fill, in place, cells that have zeros in their gaps."""
    pulls = precision @ cells
    for columns, rows in gaps:
        among = precision[rows[:, :, None], rows[:, None]]
        cells[rows, columns] = -np.linalg.solve(among, pulls[rows, columns][..., None])[..., 0]
    return cells
