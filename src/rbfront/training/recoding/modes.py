"""The principal modes of a field, and how many of them are worth predicting."""

import math
from typing import NamedTuple

import numpy as np
from scipy.fft import dct, idct
from scipy.linalg import solve_triangular

from rbfront.network.basis import Basis
from rbfront.search.base import Problem
from rbfront.training.recoding.pilots import Pilot
from rbfront.tuning.clock import Clock

_MOST_ROWS = 1000
_ROUNDING = 1e-14  # Of the largest eigenvalue
_TOLERANCE = 0.001  # The share of the squared error that leaving modes out may add
_NEGLIGIBLE = 1e-6  # Of the variance, where no error is known


class Modes(NamedTuple):
    """Of standardised cells.

    A network learns a cosine transform of the principal scores. It keeps lengths, so the
    network's squared error is the field's. It also gives each output about the same variance:
    otherwise the faint, rough modes would have as much say in the shared radii as the strong.
    """

    mean: np.ndarray  # (targets,)
    axes: np.ndarray  # (modes, targets): orthonormal, strongest first; zeros past the rows' rank
    noise: float  # The variance of any noise that is independent from cell to cell

    @classmethod
    def of(cls, cells: np.ndarray, most: int) -> "Modes":
        """By the smaller Gram matrix, which is ten times as quick as a full decomposition."""
        mean = cells.mean(axis=0)
        centred = cells[:_MOST_ROWS] - mean
        wide = centred.shape[1] > len(centred)
        energies, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
        rank = min(int((energies > _ROUNDING * energies[-1] + 1e-300).sum()), most)
        axes = vectors.T[::-1][:rank].copy()
        if not rank:
            axes = np.zeros((0, len(mean)))
        elif wide:
            axes = axes / np.sqrt(energies[::-1][:rank, None]) @ centred
            root = np.linalg.cholesky(axes @ axes.T)  # The faintest have lost their right angles.
            axes = solve_triangular(root, np.eye(rank), lower=True) @ axes
        largest = np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1)
        # Most eigenvalues are the noise's, and Marchenko and Pastur's law gives their median.
        short, long = sorted(centred.shape)
        noise = max(float(np.median(energies)), 0) / (long - short / 3)
        return cls(mean, axes * np.sign(largest), noise)

    def first(self, count: int) -> "Modes":
        axes = self.axes[:count]
        return self._replace(axes=np.pad(axes, ((0, count - len(axes)), (0, 0))))

    def coefficients(self, cells: np.ndarray) -> np.ndarray:
        """(rows, modes), with the mean square of the part of the cells that they stand for."""
        return idct((cells - self.mean) @ self.axes.T * self._gain, norm="ortho")

    def basis(self, offset: np.ndarray, scale: np.ndarray) -> Basis:
        """From coefficients to offset + scale * cells."""
        mixing = idct(np.eye(len(self.axes)), axis=0, norm="ortho") / self._gain
        return Basis(offset + scale * self.mean, mixing @ self.axes * scale, scale)

    @property
    def _gain(self) -> float:
        return math.sqrt(len(self.axes) / len(self.mean))


def tamed(squares: np.ndarray) -> np.ndarray:
    """Weights under which no row's squared error counts for more than the median one's."""
    return 1 / np.maximum(squares / (np.median(squares) + 1e-300), 1)


def modes_worth_keeping(problem: Problem, outside: float, clock: Clock) -> int:
    """The fewest modes that do as well as any number, by a dense network's leave-one-out error.

    The problem's targets are the coefficients of all the candidates, which miss `outside`.
    """
    samples = problem.samples
    energies = samples.mean(dct(samples.targets, axis=0, norm="ortho") ** 2)
    misses, slack = np.zeros(len(energies)), _NEGLIGIBLE * energies.sum()
    if pilot := Pilot.of(problem, clock):
        evaluation = pilot.best.evaluation
        rows = samples.take(evaluation.likelihood.rows.ravel())
        energies, misses = (
            dct(part, axis=0, norm="ortho") ** 2 for part in (rows.targets, evaluation.left_out())
        )
        # Left out, a few rows in the corners would make the faint modes seem unpredictable.
        shares = tamed(misses.sum(axis=0))
        energies, misses = rows.mean(energies * shares), rows.mean(misses * shares)
        slack = _TOLERANCE * (np.minimum(misses, energies).sum() + outside * len(energies))
    dropped = np.append(np.cumsum(energies[:0:-1])[::-1], 0)
    errors = np.cumsum(misses) + dropped
    return 1 + int((errors <= errors.min() + slack).argmax())
