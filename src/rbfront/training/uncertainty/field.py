"""A field's errors, cell by cell: each fold's coefficients go through its own basis."""

from dataclasses import replace

import numpy as np

from rbfront.model.front import Member
from rbfront.model.intervals import FieldCalibration
from rbfront.training.recoding.field import Field
from rbfront.training.recoding.modes import tamed
from rbfront.training.uncertainty.calibrating import HeldOut, calibrate

_CELLS_CALIBRATED, _MOST_DIRECTIONS = 3000, 32
_FLATTEST = 1e-6  # Of the mean profile. A cell that never varies has only rounding to show.


class HeldOutCells:
    """The targets of `some` of the held-out rows, which count fold by fold."""

    def __init__(self, field: Field, rows: HeldOut, some: np.ndarray) -> None:
        self._field, self._rows, self._some = field, rows, some
        held_out = np.concatenate([rows for rows, _, _ in field.folds])[some]
        self._actual, self._known = field.given.y[held_out], field.known[held_out]
        self._shares = rows.weights / (rows.weights @ self._known.sum(axis=1))
        self._limits = np.array([(b.low, b.high) for b in field.bounds]).T
        basis = field.basis
        self._modes = basis.modes / basis.scale
        self._dual = np.linalg.pinv(self._modes @ self._modes.T) @ self._modes
        # A sample of the cells that vary, on which every size is calibrated
        varies = np.fmax.reduce(field.given.y) > np.fmin.reduce(field.given.y)
        places = np.flatnonzero(self._known & (varies | ~varies.any()))
        count = min(_CELLS_CALIBRATED, len(places))
        self._sample = np.random.default_rng(0).choice(places, count, replace=False)

    def outside(self, residuals: np.ndarray) -> np.ndarray:
        """For each target, the root mean square of the errors that no mode spans."""
        shapes = self._shapes(self._misses(self._predicted(residuals)))
        return np.linalg.norm(shapes - shapes @ self._dual.T @ self._modes, axis=0)

    def calibrated(
        self,
        member: Member,
        residuals: np.ndarray,
        outside: np.ndarray,
        amplitude: float,
    ) -> tuple[Member, FieldCalibration]:
        """`residuals` are the coefficients', on every held-out row, as the folds' views give them.

        The member's errors become those of the known cells, within the bounds.
        """
        rows, scale, predicted = self._rows, self._field.basis.scale, self._predicted(residuals)
        misses = self._misses(predicted)
        rmse = float(np.sqrt(self._shares @ np.vecdot(misses, misses)))
        rough = np.sqrt(
            np.average((residuals[:, self._some] ** 2).mean(axis=0), None, rows.weights)
        )
        eased = member.validation_error / (float(rough) + 1e-300)  # For the rows that a fold lacks
        errors = {
            "validation_error": rmse * eased,
            "largest_error": float(abs(misses).max()) * eased,
        }

        shapes = self._shapes(misses)
        _, lengths, directions = np.linalg.svd(shapes @ self._dual.T, full_matrices=False)
        root = (lengths[:, None] * directions)[:_MOST_DIRECTIONS]
        inside = np.linalg.norm(root @ self._modes, axis=0)
        size = float(np.sqrt(np.mean(inside**2 + outside**2))) + 1e-100

        row, target = np.unravel_index(self._sample, misses.shape)
        weights = rows.weights[row] / rows.weights[row].mean()
        cells = HeldOut(rows.places[:, row], rows.variances[row], weights, rows.folds[row])
        # A cell is judged by the pattern of the other folds, as a new row's will be.
        labels, fold_of = np.unique(rows.folds, return_inverse=True)
        others = np.arange(len(labels))[:, None] != fold_of
        squares = others @ shapes[:, target] ** 2 / others.mean(axis=1, keepdims=True)
        squares = squares[fold_of[row], np.arange(len(row))]
        seen = np.hypot(inside, outside)[target] / len(labels)
        profile = np.maximum(np.maximum(np.sqrt(squares), seen) / size, _FLATTEST)
        scores = misses[row, target] / profile
        training_miss = member.errors["train_error"] * abs(scores).mean() / (rmse + 1e-300)
        fitted = calibrate(
            cells, scores, predicted[row, target] / scale[target], amplitude, float(training_miss)
        )
        calibration = FieldCalibration(**vars(fitted), root=root, outside=outside, size=size)
        return replace(member, errors=member.errors | errors), calibration

    def _predicted(self, residuals: np.ndarray) -> np.ndarray:
        parts, start = [], 0
        for rows, view, basis in self._field.folds:
            own = self._some[(start <= self._some) & (self._some < start + len(rows))] - start
            outputs = view.outputs(residuals[:, start : start + len(rows)])
            parts.append(basis.expand(outputs.T[own]))
            start += len(rows)
        predicted = np.vstack(parts)
        return predicted.clip(*self._limits, out=predicted) if self._field.bounds else predicted

    def _misses(self, predicted: np.ndarray) -> np.ndarray:
        """Standardised, and zero in the gaps."""
        misses = (self._actual - predicted) / self._field.basis.scale
        misses[~self._known] = 0
        return misses

    def _shapes(self, misses: np.ndarray) -> np.ndarray:
        """Rows whose squares sum to each target's typical error, which the worst few do not set."""
        weights = self._rows.weights * tamed(np.vecdot(misses, misses) / self._known.sum(axis=1))
        totals = np.maximum(self._rows.weights @ self._known, 1e-300)
        return misses * np.sqrt(weights)[:, None] / np.sqrt(totals)
