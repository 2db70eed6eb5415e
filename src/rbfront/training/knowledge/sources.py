"""From a fit's data to each run's teachers, and from those to the rows that it searches.

The teacher of a fold knows nothing of the held-out runs: neither their derivatives, nor the cheap
runs at the same inputs or in the same groups, which a new point will not have either.
"""

from dataclasses import replace

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.network.features import encode
from rbfront.search.base import Problem
from rbfront.training.arrangement import row_hashes
from rbfront.training.knowledge.covariance import KnownSlopes
from rbfront.training.knowledge.fidelities import with_cheaper
from rbfront.training.knowledge.gradients import with_gradients
from rbfront.training.knowledge.points import points_around
from rbfront.training.knowledge.teacher import Teacher, from_mean, from_values, learn_process
from rbfront.training.runs import Run
from rbfront.training.scaler import Scaler
from rbfront.training.scaling import location_and_spread
from rbfront.tuning.clock import Clock
from rbfront.tuning.hints import Hints
from rbfront.tuning.samples import Samples

_MOST_CHEAP_ROWS, _COORDINATE_ROWS = 12_000, 160
# Of a teacher's squared error. A closer copy needs huge weights, which run wild past its points.
_FINEST = 1e-6


class Knowledge:
    def __init__(self, whole: Problem, data: Dataset, rows: np.ndarray, scaler: Scaler) -> None:
        assert whole.hints
        self._whole, self._hints, self._data, self._scaler = whole, whole.hints, data, scaler
        self._rows, self._raw = rows, data.floats(rows)
        self._cheap_teachers: dict[tuple[int, tuple[bytes, ...]], list[Teacher]] = {}

    def teachers(self, run: Run, clock: Clock) -> tuple[list[Teacher], set[int]]:
        """One a target, or none if none gains. Also the columns whose derivatives are in doubt."""
        rows, found, doubted = self._distinct(run), [], set()
        samples = self._whole.samples.take(rows)
        for target in range(samples.n_outputs):
            own, hints = _of_target(samples, target), self._hints_of(target)
            if self._data.cheaper:
                found.append(with_cheaper(own, self._cheaper(run, target, clock), hints, clock))
            else:
                teacher, columns = with_gradients(own, self._slopes(rows, target), hints, clock)
                found.append(teacher)
                doubted |= columns
        if not any(found):
            return [], doubted
        return [
            teacher
            or from_values(_of_target(samples, k), self._hints_of(k), clock)
            or from_mean(_of_target(samples, k))
            for k, teacher in enumerate(found)
        ], doubted

    def problem(
        self, run: Run, teachers: list[Teacher], n_rows: int, clock: Clock
    ) -> Problem | None:
        """The teachers' values at a run's rows, and at enough other points to make `n_rows`."""
        raw, rng = self._raw[self._distinct(run)], np.random.default_rng(0)
        cheap = [
            level.floats(rows)
            for level, rows in zip(self._data.cheaper, self._usable(run), strict=True)
        ]
        points = points_around(np.vstack([raw, *cheap]), n_rows - len(raw), self._data, rng)
        inputs = encode(self._scaler.features, np.vstack([raw, points]))
        targets = np.vstack([teacher.outputs(inputs) for teacher in teachers])
        samples = replace(
            self._whole.samples, inputs=inputs, targets=targets, weights=np.ones(n_rows)
        )
        loss = float(np.mean([teacher.loss for teacher in teachers]))
        process = teachers[0].process if len(teachers) == 1 else None
        if not process:
            cells = np.vstack([inputs, targets])  # Bends must hold out to the extremes.
            ends = np.append(cells.argmin(axis=1), cells.argmax(axis=1))
            some = np.union1d(rng.permutation(n_rows)[:_COORDINATE_ROWS], ends)
            hints = replace(self._hints, exact=False)  # Only the runs are, and not their teacher.
            if not (learned := learn_process(samples.take(some), hints, clock)):
                return None
            covariance = learned[0].covariance
            covariance = covariance._replace(noise=max(covariance.noise, _FINEST * loss))
            process = learned[0]._replace(covariance=covariance)
        process = process._replace(left_out_loss=loss)
        return replace(self._whole, samples=samples, echoes=None, process=process)

    def _distinct(self, run: Run) -> np.ndarray:
        """A run's rows without copies, whose agreement would pass for a lack of noise."""
        rows = np.arange(len(self._rows)) if run.training is None else run.training
        return rows[_firsts(self._whole.samples.take(rows))]

    def _hints_of(self, target: int) -> Hints:
        hints, own = self._hints, slice(target, target + 1)
        return replace(
            hints,
            free_targets=hints.free_targets[own],
            target_zeros=hints.target_zeros[own],
            unwarps=hints.unwarps[own],
        )

    def _slopes(self, rows: np.ndarray, target: int) -> KnownSlopes:
        assert self._data.gradients is not None
        raw, features = self._raw[rows], self._scaler.features
        known = self._data.gradients[self._rows[rows], target] / self._scaler.scale[target]
        rates = np.zeros((*raw.shape, len(features)))  # Of each scaled input, by each column
        for k, feature in enumerate(features):
            if feature.transform.reads not in ("category", "gap"):
                rates[:, feature.column, k] = feature.slope(raw[:, feature.column])
        lengths = np.hypot.reduce(rates, axis=2)
        at = runs, columns = np.nonzero(~np.isnan(known) & (lengths > 0))
        return KnownSlopes(runs, columns, rates[at] / lengths[at][:, None], known[at] / lengths[at])

    def _usable(self, run: Run) -> list[np.ndarray]:
        """For each lower level, the shuffled rows that give no held-out run away."""
        held_out = np.zeros(0, int) if run.held_out is None else run.held_out
        usable = []
        for level in self._data.cheaper:
            rows = np.random.default_rng(0).permutation(len(level))[:_MOST_CHEAP_ROWS]
            barred = np.isin(row_hashes(level.floats(rows)), row_hashes(self._raw)[held_out])
            if level.groups is not None:
                barred |= np.isin(level.groups[rows], self._data.groups[self._rows[held_out]])
            usable.append(rows[~barred])
        return usable

    def _cheaper(self, run: Run, target: int, clock: Clock) -> list[Teacher]:
        """A teacher for each lower level that has one. Runs that use the same rows share them."""
        usable = self._usable(run)
        key = target, tuple(rows.tobytes() for rows in usable)
        if key not in self._cheap_teachers:
            teachers: list[Teacher] = []
            for level, rows in zip(self._data.cheaper, usable, strict=True):
                if len(rows):
                    samples, hints = self._standardised(level, rows, target)
                    teacher = with_cheaper(samples, teachers, hints, clock)
                    teachers += filter(None, [teacher or from_values(samples, hints, clock)])
            self._cheap_teachers[key] = teachers
        return self._cheap_teachers[key]

    def _standardised(self, level: Dataset, rows: np.ndarray, target: int) -> tuple[Samples, Hints]:
        """A cheap code may report in other units, or another quantity."""
        offset, scale = location_and_spread(level.y[rows, target])
        scale = scale or 1.0
        samples = replace(
            self._whole.samples,
            inputs=encode(self._scaler.features, level.floats(rows)),
            targets=(level.y[None, rows, target] - offset) / scale,
            weights=np.ones(len(rows)) if level.weights is None else level.weights[rows],
            trend="linear",
        )
        free, zeros = np.ones(1, bool), np.array([-offset / scale])
        hints = replace(self._hints, free_targets=free, target_zeros=zeros, unwarps=(), exact=False)
        return samples.take(_firsts(samples)), hints


def _firsts(samples: Samples) -> np.ndarray:
    keys = row_hashes(np.vstack([samples.inputs, samples.targets]).T)
    return np.sort(np.unique(keys, return_index=True)[1])


def _of_target(samples: Samples, target: int) -> Samples:
    return replace(samples, targets=samples.targets[target, None])
