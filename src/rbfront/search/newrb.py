"""MATLAB's newrb: forward selection among units of one width, centred on the training rows."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.linalg import qr
from scipy.linalg.blas import dgemm
from scipy.spatial.distance import cdist

from rbfront.network import Network
from rbfront.network.predictor import row_chunks
from rbfront.network.units import activations
from rbfront.search.base import Problem, Recipe, Round, Search, State
from rbfront.search.checks import refuse, require_number, require_plain_spheres
from rbfront.tuning.clock import Clock
from rbfront.tuning.samples import Samples
from rbfront.tuning.weights import basic, solve_factor

MOST_ROWS = 15_000
# A unit is independent if this share of its length, or more, lies outside the chosen units' span.
# MATLAB never stops for that, and a share this near to rounding comes closest to its final error.
INDEPENDENT = 1e-14
_EVERY_SIZE_UP_TO = 100
_ENTRIES_A_ROUND = 1e9  # Of the candidates' matrix, which each step reads once
# A running square that falls to this share of its last exact value has lost as many digits.
_STALE = 1e-5
_LONGEST_DELAY = 128


def is_on_front(size: int) -> bool:
    """Every size up to 100, then four to each doubling: 125, 150, 175, 200, 250, 300 and so on."""
    doublings = (size // _EVERY_SIZE_UP_TO).bit_length() - 1
    return doublings < 0 or size % (_EVERY_SIZE_UP_TO // 4 << doublings) == 0


class _ChosenSpan:
    """The chosen units as a growing QR factorisation, and what they leave of trend and targets."""

    def __init__(self, samples: Samples, radius: float, centers: np.ndarray, room: int) -> None:
        self.samples, self.radius, self.centers = samples, radius, list(centers)
        self._axes, self._triangle = np.empty((room, samples.n_rows)), np.zeros((room, room))
        if m := len(centers):
            axes, self._triangle[:m, :m] = qr(self.activations(centers).T, mode="economic")
            self._axes[:m] = axes.T
        others = np.vstack([samples.trend_basis, samples.weighted_targets])
        self._explained = np.empty((room, len(others)))
        self._explained[:m], self._left = self._split(others)

    @property
    def size(self) -> int:
        return len(self.centers)

    @property
    def axes(self) -> np.ndarray:
        """(units, rows), orthonormal."""
        return self._axes[: self.size]

    @property
    def residuals(self) -> np.ndarray:
        """(outputs, rows). Like MATLAB's selection, they take no account of the bias."""
        return self._left[self.samples.n_trend_terms :]

    def activations(self, centers: np.ndarray) -> np.ndarray:
        radii = np.full((len(centers), 1), self.radius)
        return activations(self.samples.inputs, centers, radii, self.samples.sqrt_weights)

    def add(self, center: np.ndarray) -> bool:
        """Add a unit, unless it depends on the others."""
        unit, m = self.activations(center[None])[0], self.size
        inside, outside = self._split(unit)
        length = np.linalg.norm(outside)
        if length <= INDEPENDENT * np.linalg.norm(unit):
            return False
        self._axes[m] = axis = outside / length
        self._triangle[:m, m], self._triangle[m, m] = inside, length
        self._explained[m] = self._left @ axis
        self._left -= np.outer(self._explained[m], axis)
        self.centers.append(center)
        return True

    def least_squares(self) -> np.ndarray:
        """Each output's sum of squared residuals with the trend, if no weight is too large."""
        return solve_factor(self._corner(), self.samples.n_trend_terms)[1]

    def solve(self) -> tuple[Network, np.ndarray]:
        """The network, and each output's sum of squared residuals."""
        m, corner = self.size, self._corner()
        factor = np.zeros((m + len(corner),) * 2)
        factor[:m, :m], factor[:m, m:] = self._triangle[:m, :m], self._explained[:m]
        factor[m:, m:] = corner
        weights, squares = solve_factor(factor, m + self.samples.n_trend_terms, basic)
        centers = np.reshape(self.centers, (m, self.samples.n_inputs))
        return Network(centers, np.full((m, 1), self.radius), weights[:m], weights[m:]), squares

    def _corner(self) -> np.ndarray:
        corner = np.zeros((len(self._left),) * 2)
        corner[: self.samples.n_rows] = np.linalg.qr(self._left.T, mode="r")
        return corner

    def _split(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates along the axes, and the rest. A second pass removes the first's rounding."""
        inside = vectors @ self.axes.T
        outside = vectors - inside @ self.axes
        correction = outside @ self.axes.T
        return (inside + correction).T, outside - correction @ self.axes


class _Candidates:
    """A unit on every row, less its part in the span.

    Rewriting that matrix for each new axis is what makes plain forward selection slow. A step here
    only reads it, to update each candidate's length and overlap with the targets. Axes are
    subtracted many at a time, and in any case before those running values lose their accuracy.
    """

    def __init__(self, span: _ChosenSpan, clock: Clock) -> None:
        """If the clock expires meanwhile, the candidates are incomplete and must not be used."""
        self._span, centers = span, span.samples.inputs.T
        n = len(centers)
        self._matrix, self._floors = np.empty((n, n)), np.empty(n)
        self._delayed: list[np.ndarray] = []  # The candidates' coordinates along the newest axes
        totals = (span.samples.weighted_targets**2).sum(axis=1)
        self._totals = np.where(totals > 0, totals, np.inf)
        for rows in row_chunks(n, 256):
            if clock.expired:
                return
            units = span.activations(centers[rows])
            self._floors[rows] = INDEPENDENT**2 * np.vecdot(units, units)
            if span.size:
                units -= (units @ span.axes.T) @ span.axes
            self._matrix[rows] = units
        self._refresh()

    def add_best(self) -> bool:
        """Move the best candidate into the span, unless none is independent.

        MATLAB's score is the sum over outputs of the squared error reduction ratio, which for
        candidate p and target t is (p.t)^2 / (p.p * t.t). The first row wins a tie.
        """
        span = self._span
        while len(live := np.flatnonzero(self._squares > self._floors)):
            ratios = self._overlaps[live] ** 2 / self._squares[live, None] / self._totals
            best = live[np.vecdot(ratios, ratios).argmax()]
            self._floors[best], residuals = np.inf, span.residuals.copy()
            if span.add(span.samples.inputs[:, best]):
                self._subtract(span.axes[-1], residuals)
                return True
        return False

    def _subtract(self, axis: np.ndarray, residuals: np.ndarray) -> None:
        along = self._matrix @ axis
        self._delayed.append(along)
        self._squares -= along**2
        self._overlaps -= np.outer(along, residuals @ axis)
        stale = (self._squares < _STALE * self._exact) & (self._exact > self._floors)
        if stale.any() or len(self._delayed) == _LONGEST_DELAY:
            self._refresh()

    def _refresh(self) -> None:
        if self._delayed:
            axes, along = self._span.axes[-len(self._delayed) :], np.array(self._delayed)
            dgemm(-1.0, axes.T, along, 1.0, self._matrix.T, overwrite_c=True)
            self._delayed = []
        self._exact = np.vecdot(self._matrix, self._matrix)
        self._squares = self._exact.copy()
        self._overlaps = self._matrix @ self._span.residuals.T


@dataclass(frozen=True)
class Newrb(Search[None, None]):
    """Add the best unit and refit, until the error is under `goal` or `max_units` is reached.

    goal      the mean squared error over all rows and outputs, in the targets' own units
    spread    the distance, in the inputs' own units, at which a unit has fallen to one half
    """

    goal: float = 0.0
    spread: float = 1.0

    name: ClassVar[str] = "newrb"
    recipe: ClassVar[Recipe] = Recipe(scaling="none", trend="constant")

    def __post_init__(self) -> None:
        require_number(self, "goal", 0)
        require_number(self, "spread", 1e-300)

    def check(self, problem: Problem) -> None:
        require_plain_spheres(self, problem)
        if problem.effort != 1:
            remedy = "Leave effort at 1, and bound the work by size, by time or by a goal."
            refuse(self, "effort", problem.effort, f"it always tries every row. {remedy}")
        if problem.min_units > (n := problem.samples.n_rows):
            reason = f"each unit sits on a row of its own, and there are {n}. Lower it."
            refuse(self, "min_units", problem.min_units, reason)
        if n > MOST_ROWS:
            raise ValueError(
                f"search='newrb' takes at most {MOST_ROWS:,} rows: it compares every row with "
                f"every other, which for these {n:,} needs {8e-9 * n * n:,.1f} GB. Fit a sample "
                "of the rows, or use search='memetic'."
            )
        if (gap := _typical_gap(problem.samples)) > 2 * self.spread:
            warnings.warn(
                f"Neighbouring rows are about {gap:.3g} apart and spread is {self.spread:g}, so "
                "each unit covers one row and nothing between. Raise spread, or scale the inputs.",
                stacklevel=2,
            )

    def advance(self, problem: Problem, state: State, round: Round) -> State:
        samples = problem.samples
        most = samples.n_rows if samples.n_inputs else 0
        most = most if problem.max_units is None else min(most, problem.max_units)
        # The largest network is all the memory needed. A warm start offers its units afresh, as
        # the rows may be new.
        none = np.zeros((0, samples.n_inputs))
        centers = state.elites[max(state.elites)].centers if state.elites else none
        chosen, offered = (centers, none) if state.generations_done else (none, centers)
        elites = dict(state.elites) if state.generations_done else {}

        # A round begins by rebuilding the candidates, so it must be long enough to repay that.
        steps = max(int(_ENTRIES_A_ROUND / samples.n_rows**2), len(chosen), 25)
        pause = max(len(chosen) + steps, len(offered))
        while pause < most and not is_on_front(pause):
            pause += 1
        span = _ChosenSpan(samples, self.spread / math.sqrt(math.log(2)), chosen, min(pause, most))
        inherited, candidates = iter(offered), None
        errors, total_weight = {}, samples.weights.sum()

        def record(keep: bool) -> bool:
            """Note the error at this size, and return whether it ends the search."""
            m = span.size
            # MATLAB first looks at the goal after the second unit.
            goal = self.goal if m >= max(problem.min_units, 2) else 0.0
            if keep or _mse(squares := span.least_squares(), problem) < goal:
                network, squares = span.solve()
                if keep or _mse(squares, problem) < goal:
                    elites[m] = network
            mse, rmse = _mse(squares, problem), problem.rmse(squares.mean() / total_weight)
            errors[m] = {"train_error": rmse, "mse": mse}
            return m == most or mse < goal

        finished = record(keep=True) if not state.generations_done else False
        while not finished and span.size < pause:
            if not any(span.add(center) for center in inherited):
                candidates = candidates or _Candidates(span, round.clock)
                if round.clock.expired:
                    break
                if not candidates.add_best():
                    if span.size not in elites:
                        record(keep=True)
                    finished = True
                    break
            m = span.size
            finished = record(keep=is_on_front(m) or m in (most, problem.min_units, len(offered)))

        # After an interruption, units beyond the last solved network are chosen again.
        last, first = max(elites), len(state.history)
        rows = (
            {"generation": first + step, "n_units": m} | error
            for step, (m, error) in enumerate(errors.items())
            if m <= last
        )
        history = (*state.history, *rows)
        return replace(state, elites=elites, history=history, finished=bool(finished), choice=last)


def _mse(squares: np.ndarray, problem: Problem) -> float:
    """MATLAB's mse, in the caller's units, from each scaled output's sum of squared residuals."""
    rmse = np.sqrt(squares / problem.samples.weights.sum()) * problem.target_scale
    return float(np.mean(np.minimum(rmse, 1e150) ** 2))  # The history must stay finite.


def _typical_gap(samples: Samples) -> float:
    """The median distance from some rows to the nearest different one, or 0 if there is none."""
    rows = samples.inputs.T
    distances = cdist(rows[:: len(rows) // 32 + 1], rows)
    gap = float(np.median(np.where(distances > 0, distances, np.inf).min(axis=1)))
    return gap if math.isfinite(gap) else 0.0
