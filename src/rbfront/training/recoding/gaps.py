"""A few targets, some of them missing in some rows.

The units are shared, so the search needs every cell. Each gap gets the prediction of a dense
network that has learned that target alone.
"""

from dataclasses import replace

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.model.front import Front
from rbfront.network import Predictor
from rbfront.network.features import encode
from rbfront.network.predictor import row_chunks
from rbfront.search.memetic.lending import lend
from rbfront.training.bounding import natural_bounds
from rbfront.training.declared import Declared
from rbfront.training.folds import Fold
from rbfront.training.recoding.pilots import USUAL_RUNS, pilot_problem, shuffled
from rbfront.training.recoding.views import Filled
from rbfront.training.scaler import Scaler
from rbfront.training.settings import Settings
from rbfront.tuning.clock import Clock

_MOST_ROWS, _MOST_UNITS = 12_000, 400


class Gaps:
    def __init__(self, given: Dataset, settings: Settings, clock: Clock) -> None:
        self._given, self._settings = given, settings
        self._declared = Declared.of(settings, given)
        self.known = ~np.isnan(given.y)
        self._gappy = np.flatnonzero(~self.known.all(axis=0)).tolist()
        self._seconds = clock.remaining / (USUAL_RUNS * len(self._gappy))
        rows, y = shuffled(len(given)), np.empty(given.y.shape)
        y[rows] = self._filled(rows)
        self.data = replace(given, y=y)

    def view(self, scaler: Scaler, rows: np.ndarray, fold: Fold | None) -> Filled:
        """`rows` are the searched ones, among which the fold counts."""
        judged = rows[fold.held_out] if fold else rows
        training = self._filled(rows[fold.training]) if fold else self.data.y[rows]
        donors = np.tile(np.arange(len(judged)), (self.known.shape[1], 1))
        for places, known in zip(donors, self.known[judged].T, strict=True):
            if known.any():  # In turn, so that each known cell counts about equally
                places[~known] = np.resize(places[known], (~known).sum())
        own, wanted = ((y - scaler.offset) / scaler.scale for y in (training, self.data.y[judged]))
        return Filled(own.T, wanted.T, donors)

    def decoding(self, network: Predictor) -> Predictor:
        return network

    def restored(self, front: Front) -> Front:
        return front

    def _filled(self, rows: np.ndarray) -> np.ndarray:
        """The targets of these rows, completed from these rows alone."""
        y = self._given.y[rows]
        for k in self._gappy:
            known = self.known[rows, k]
            if not known.any():
                y[:, k] = np.nanmedian(self._given.y[:, k])
            elif not known.all():
                guesses = self._guesses(k, rows[known][:_MOST_ROWS], rows[~known])
                y[~known, k] = natural_bounds(y[known, k]).value(guesses)
        return y

    def _guesses(self, k: int, learned: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        given, scale = self._given, self._declared.target_scales.get(k)
        y = np.nan_to_num(given.y[:, [k]], nan=given.y[learned[0], k])  # Its range is read.
        alone = replace(given, y=y, targets=given.targets[k : k + 1])
        declared = replace(self._declared, target_scales={0: scale} if scale else {})
        problem, scaler = pilot_problem(alone, learned, self._settings, declared)
        loan = lend(problem, (min(len(learned), _MOST_UNITS),), False, Clock(self._seconds))
        samples, guesses = problem.samples, np.empty(len(wanted))
        # Without time or rows for a dense network, a plane has to do.
        plane = np.linalg.lstsq(samples.trend_basis.T, samples.weighted_targets[0])[0]
        for part in row_chunks(len(wanted)):
            inputs = encode(scaler.features, given.raw[wanted[part]])
            if loan.dense:
                guesses[part] = loan.dense[-1].outputs(inputs)[0]
            else:
                straight = plane[0] + (plane[1:] @ inputs if len(plane) > 1 else 0)
                guesses[part] = np.clip(straight, samples.targets.min(), samples.targets.max())
        return guesses * scaler.scale[0] + scaler.offset[0]
