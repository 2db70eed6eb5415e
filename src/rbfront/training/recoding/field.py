"""Many targets as the coefficients of a few modes, and a front of those as one of the targets."""

from dataclasses import replace

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.data.quantities import quantities
from rbfront.errors import ParameterError
from rbfront.model.front import Front, Member
from rbfront.network import Predictor
from rbfront.network.basis import Basis
from rbfront.network.bounds import Bounds
from rbfront.network.predictor import row_chunks
from rbfront.search.base import Problem
from rbfront.training.bounding import target_bounds, unless_refuted
from rbfront.training.declared import Declared
from rbfront.training.folds import Fold
from rbfront.training.limits import MOST_AUTOMATIC_MODES, MOST_TARGETS
from rbfront.training.recoding.completion import completed
from rbfront.training.recoding.modes import Modes, modes_worth_keeping
from rbfront.training.recoding.pilots import USUAL_RUNS, pilot_problem, shuffled
from rbfront.training.recoding.views import Projected
from rbfront.training.scaler import Scaler
from rbfront.training.settings import Settings
from rbfront.tuning.clock import Clock

_MOST_PILOT_ROWS, _CELLS_AT_ONCE = 4096, 2**20
_EXACT = 1e-12  # What the modes of exact rows may miss, as a mean square


class Field:
    def __init__(self, given: Dataset, settings: Settings, clock: Clock) -> None:
        self.given, self._settings = given, settings
        self._quantities = quantities(given.targets)
        self._offset, self._scale = standardising(given.y, self._quantities)
        self._bounds = [_bounds_of(given, own, settings) for own in self._quantities]
        self.bounds = self._for_each_target(self._bounds)
        self.known = ~np.isnan(given.y)
        self._seconds = clock.remaining / (USUAL_RUNS + 1)
        rows, self._cells = shuffled(len(given)), np.empty(given.y.shape)
        self._cells[rows] = cells = self._completed(rows)
        self._modes = self._chosen_modes(Modes.of(cells, self._most_modes), rows, clock)
        self.noise = self._modes.noise
        self.basis = self._modes.basis(self._offset, self._scale)
        self.data = self._reduced(self._modes)
        # For each fold in turn: the rows that it holds out, and how it reads its coefficients
        self.folds: list[tuple[np.ndarray, Projected, Basis]] = []

    def view(self, scaler: Scaler, rows: np.ndarray, fold: Fold | None) -> Projected:
        """`rows` are the searched ones, among which the fold counts."""
        if fold is None:
            own = self.data.y[rows].T
            return Projected(own, own, self._outside(self._modes, rows))
        count, held_out = len(self._modes.axes), rows[fold.held_out]
        cells = self._completed(rows[fold.training])
        modes = Modes.of(cells, count).first(count)
        own, judged = (modes.coefficients(part).T for part in (cells, self._cells[held_out]))
        view = Projected(own, judged, self._outside(modes, held_out))
        self.folds.append((held_out, view, modes.basis(self._offset, self._scale)))
        return view

    def decoding(self, network: Predictor) -> Predictor:
        """The predictor of the targets, for one of the coefficients."""
        return replace(network, basis=self.basis, bounds=self.bounds)

    def restored(self, front: Front) -> Front:
        """With the basis and the bounds, and with one quantity's errors in its own units."""
        unit = float(self._scale[0]) if len(self._quantities) == 1 else 1.0
        error = np.nan_to_num(front.with_units(front.chosen).validation_error)
        least = np.array([np.nanmin(self.given.y[:, own]) for own in self._quantities])
        errors = error * self._scale[[own[0] for own in self._quantities]]
        kept = unless_refuted(tuple(self._bounds), self._settings.target_bounds, least, errors)
        bounds = self._for_each_target(list(kept))

        def restored(member: Member) -> Member:
            network = replace(self.decoding(member.network), bounds=bounds)
            # Without a calibration, which measures held-out cells, it is the coefficients'.
            unseen = member.errors["largest_error"] if member.calibration else 0.0
            errors = member.errors | {"largest_error": max(unseen, self._largest_miss(network))}
            pooled = {name: unit * value for name, value in errors.items() if "[" not in name}
            return replace(member, network=network, errors=pooled)

        return replace(front, members=tuple(map(restored, front)))

    def _largest_miss(self, network: Predictor) -> float:
        """Over the known cells, standardised."""
        largest, given = np.zeros(len(self._scale)), self.given
        for rows in row_chunks(len(given), 1 + _CELLS_AT_ONCE // len(largest)):
            misses = network.predict(given.floats(np.r_[rows]))
            misses -= given.y[rows]
            largest = np.fmax(largest, np.fmax.reduce(np.abs(misses, out=misses)))
        return float((largest / self._scale).max())

    @property
    def _most_modes(self) -> int:
        if not isinstance(self._settings.basis, str):
            return self._settings.basis
        return MOST_TARGETS if self._settings.exact else MOST_AUTOMATIC_MODES

    def _chosen_modes(self, candidates: Modes, rows: np.ndarray, clock: Clock) -> Modes:
        settings, some = self._settings, rows[:_MOST_PILOT_ROWS]
        candidates = candidates.first(max(len(candidates.axes), 1))
        outside = float(self._outside(candidates, some).mean())
        if settings.exact and outside > _EXACT:
            raise ParameterError(
                f"$noise asks for a network that passes through every target, and "
                f"{len(candidates.axes)} modes do not. Allow noise, or set $basis higher or to "
                f"'auto', which keeps up to {MOST_TARGETS}.",
                "basis",
                noise=0,
            )
        if settings.exact or not isinstance(settings.basis, str):
            return candidates
        problem = self._problem(self._reduced(candidates), some)
        return candidates.first(modes_worth_keeping(problem, outside, clock))

    def _completed(self, rows: np.ndarray) -> np.ndarray:
        """Standardised cells, with any gaps filled from these rows alone."""
        cells = (self.given.y[rows] - self._offset) / self._scale
        if self.known[rows].all():
            return cells
        blank = replace(self.given, y=np.zeros((len(self.given), 1)), targets=("",))
        return completed(cells, self._problem(blank, rows), Clock(self._seconds))

    def _problem(self, data: Dataset, rows: np.ndarray) -> Problem:
        return pilot_problem(data, rows, self._settings, Declared.of(self._settings, data))[0]

    def _reduced(self, modes: Modes) -> Dataset:
        names = tuple(f"coefficient {k + 1}" for k in range(len(modes.axes)))
        return replace(self.given, y=modes.coefficients(self._cells), targets=names)

    def _outside(self, modes: Modes, rows: np.ndarray) -> np.ndarray:
        """The mean square that the modes miss of each row's known cells."""
        cells, known = self._cells[rows] - modes.mean, self.known[rows]
        cells -= cells @ modes.axes.T @ modes.axes
        return np.vecdot(cells, cells * known) / known.sum(axis=1)

    def _for_each_target(self, bounds: list[Bounds]) -> tuple[Bounds, ...]:
        if all(ends.is_identity for ends in bounds):
            return ()
        spread = np.empty(len(self._scale), object)
        for own, ends in zip(self._quantities, bounds, strict=True):
            spread[own] = ends
        return tuple(spread)


def standardising(y: np.ndarray, groups: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each target's middle, and the root mean square deviation of its quantity.

    A scale for each target would blow up the cells in which next to nothing happens.
    """
    low, high = np.fmin.reduce(y), np.fmax.reduce(y)
    width = np.where(high > low, high - low, 1.0)
    units = (y - low) / width  # Whose squares neither overflow nor vanish
    mean, deviation = (np.nanmean, np.nanstd) if np.isnan(y).any() else (np.mean, np.std)
    spreads, scale = deviation(units, axis=0) * width, np.empty(len(low))
    for own in groups:
        scale[own] = np.hypot.reduce(spreads[own]) / np.sqrt(len(own)) or 1.0
    return low + mean(units, axis=0) * width, scale


def _bounds_of(data: Dataset, quantity: np.ndarray, settings: Settings) -> Bounds:
    cells = data.y[:, quantity]
    name = data.targets[quantity[0]]
    pooled = replace(data, y=cells[~np.isnan(cells)][:, None], targets=(name,))
    return (*target_bounds(settings.target_bounds, pooled), Bounds())[0]
