"""All that a fit settles before it searches: its rows, scaling, folds and runs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.model.support import Support, is_outside
from rbfront.network import Feature
from rbfront.search.base import Problem
from rbfront.search.memetic.guard import probes_ahead, probes_between
from rbfront.training.arrangement import Arrangement
from rbfront.training.bounding import target_bounds
from rbfront.training.campaign import Standing
from rbfront.training.declared import Declared
from rbfront.training.folds import Fold, make_folds, row_keys
from rbfront.training.knowledge.delivering import with_cheap_extents
from rbfront.training.knowledge.informing import informed
from rbfront.training.limits import require_within_limits, searched_rows
from rbfront.training.recoding.choice import recoding_of
from rbfront.training.repeats import few_of_each
from rbfront.training.runs import Run
from rbfront.training.scaler import Scaler
from rbfront.training.scaling import choose_features
from rbfront.training.settings import Settings
from rbfront.training.signs import require_slopes, signs_of
from rbfront.training.tails import with_tame_tails
from rbfront.tuning.clock import Clock
from rbfront.tuning.samples import Samples

_MOST_LEFT_OUT_VALUES = 500  # Past this, the cost is cubic and a fold's handicap small.


@dataclass(frozen=True, eq=False)
class WarmStart:
    """What a later fit needs to continue this one. It holds hashes of rows, and no rows."""

    kind: tuple[object, ...]  # Fits of different kinds cannot share networks
    scaler: Scaler
    standing: Standing
    learned: tuple[np.ndarray, ...]  # For each fold, the keys of every row that it has trained on


class Setup:
    def __init__(
        self,
        data: Dataset,
        settings: Settings,
        seed: int,
        warm: WarmStart | None,
        clock: Clock | None = None,
    ) -> None:
        """`clock` is for what is learned before the search: a basis, gaps or teachers."""
        clock = clock or Clock()
        self.signs = signs_of(settings, data)
        self.recoding = recoding_of(data, settings, clock.within(clock.remaining * 2 / 3))
        data = self.recoding.data if self.recoding else data
        self.data, self.settings = data, settings
        declared = self._declared = Declared.of(settings, data)
        self.bounds = () if data.is_field else target_bounds(settings.target_bounds, data)
        search, rng = settings.search, np.random.default_rng(seed)
        if search.recipe.samples_rows:
            require_within_limits(data, settings)
            rows = rng.choice(len(data), searched_rows(data), replace=False)
            order = np.arange(len(rows))
        else:  # A published method breaks ties by the order of the rows.
            rows, order = np.arange(len(data)), rng.permutation(len(data))
        keys = row_keys(data, rows)
        self.arrangement = Arrangement.of(settings.cv, data, rows[order], keys[order])
        # A fit that can be resumed has all the time that it needs, in the end.
        seconds = math.inf if settings.checkpoint else settings.max_time

        def split(learned: tuple[np.ndarray, ...]) -> list[Fold]:
            shuffled = data, rows[order], keys[order]
            folds = make_folds(settings.cv, *shuffled, learned, seconds, self.arrangement)
            return [Fold(*(np.sort(order[side]) for side in fold)) for fold in folds]

        table = data.columns, data.named, data.outputs
        model = settings.shape, settings.trend, declared, settings.exact
        self._kind = search, model, settings.cv is None, table
        clumps = self.arrangement.clumps if search.recipe.samples_rows else None
        typical = slice(None) if clumps is None else few_of_each(clumps)
        fresh = Scaler.learn(data, rows[typical], settings, declared)
        if self.signs:
            require_slopes(fresh.trend)
        if settings.exact:
            declared.refuse_contradictions(data, rows, {f.column for f in fresh.features})
        if warm and not (warm.kind == self._kind and warm.scaler.serves_as_well(fresh, data, rows)):
            warm = None
        folds = split(warm.learned if warm else ())
        if warm and len(folds) != len(warm.learned):
            warm, folds = None, split(())
        self.scaler = warm.scaler if warm else fresh
        self._learned = tuple(keys[fold.training] for fold in folds)
        if warm:
            self._learned = tuple(map(np.union1d, self._learned, warm.learned))

        raw, features = data.floats(rows), self.scaler.features
        if search.recipe.scaling != "standard":
            features = choose_features(data.columns, raw, "standard", declared)
        elif settings.learns_coordinates:
            features = tuple(self._as_warped(feature, raw[typical]) for feature in features)
        self.support = Support.of(features, raw[typical], rng)

        self.problem = self._pose(self.scaler.samples(data, rows), folds, rng)
        search.check(self.problem)
        self.rows = rows
        self.runs = informed(self._runs(folds, keys), data, rows, self.scaler, settings, clock)
        if data.cheaper and self.runs[0].informed:
            self.support = with_cheap_extents(self.support, data)
        self.start = warm.standing.reopened() if warm else Standing.start(self.runs, seed)

    @property
    def rows_are_alike(self) -> bool:
        """Whether the folds are our own, and differ from all rows only in having fewer."""
        arrangement = self.arrangement
        ties = self.data.groups, arrangement.times, arrangement.sweeps, arrangement.clumps
        tied = any(part is not None for part in ties)
        return isinstance(self.settings.cv, str) and not (tied or arrangement.levels)

    def warm_start(self, standing: Standing) -> WarmStart:
        return WarmStart(self._kind, self.scaler, standing, self._learned)

    def _runs(self, folds: list[Fold], keys: np.ndarray) -> list[Run]:
        """One on all rows and one for each fold, each with its own view of recoded targets."""
        recoding, leave_one_out = self.recoding, self._may_leave_one_out(len(folds), keys)
        whole = Run(self.settings.search, self.problem, keeps_mean=not self.settings.worst)
        runs = [whole] + [
            replace(whole, training=training, held_out=held_out, leave_one_out=leave_one_out)
            for training, held_out in folds
        ]
        if not recoding:
            return runs
        views = (recoding.view(self.scaler, self.rows, fold) for fold in (None, *folds))
        return [replace(run, view=view) for run, view in zip(runs, views, strict=True)]

    def _pose(self, samples: Samples, folds: list[Fold], rng: np.random.Generator) -> Problem:
        settings, probes, clocks = self.settings, None, self._clocks(samples, folds)
        guards = settings.search.recipe.guards and samples.loss.has_noise
        if guards and settings.regularization != 0:
            probes = probes_between(samples.inputs, self._is_inside, rng)
            if clocks:
                probes = np.hstack([probes, probes_ahead(samples.inputs, clocks, rng)])
        hints = self.scaler.hints(self.data, self._declared, settings.exact)
        may_merge = settings.learns_coordinates and not settings.exact
        return Problem(
            replace(samples, warpable=hints.free_inputs),
            settings.shape,
            settings.min_units,
            settings.max_units,
            settings.regularization,
            settings.effort,
            self.scaler.features,
            self.scaler.scale,
            probes,
            hints if settings.learns_coordinates else None,
            clocks=clocks,
            echoes=self.arrangement.echoes if may_merge else None,
        )

    def _clocks(self, samples: Samples, folds: list[Fold]) -> tuple[int, ...]:
        """The inputs that are times, or in which every fold predicts the later rows."""

        def is_clock(feature: Feature, z: np.ndarray) -> bool:
            later = (z[fold.training].max() < z[fold.held_out].min() for fold in folds)
            is_time = self.data.columns[feature.column].kind == "time"
            return feature.transform.reads == "value" and (is_time or bool(folds and all(later)))

        return tuple(
            np.flatnonzero([*map(is_clock, self.scaler.features, samples.inputs)]).tolist()
        )

    def _as_warped(self, feature: Feature, raw: np.ndarray) -> Feature:
        """For the support. Where a logarithm is likely, a small step past the low end is far."""
        if not feature.transform.is_identity or feature.column in self._declared.inputs:
            return feature
        values = raw[~np.isnan(raw[:, feature.column]), feature.column]
        return with_tame_tails(feature, values, one_sided=True) if len(values) else feature

    def _is_inside(self, inputs: np.ndarray) -> np.ndarray:
        inputs = inputs.copy()
        for z, ours, theirs in zip(
            inputs, self.scaler.features, self.support.features, strict=True
        ):
            if ours != theirs:
                z[:] = theirs.value(ours.inverse(z))
        unchanged = tuple(Feature(k) for k in range(len(inputs)))
        support = replace(self.support, features=unchanged, complete=(), constant=())
        return ~is_outside(support.novelty(inputs.T))

    def _may_leave_one_out(self, n_folds: int, keys: np.ndarray) -> bool:
        """Held-out rows may inform each other only if nothing ties them, such as time or groups."""
        return (
            self.settings.search.recipe.leaves_one_out
            and self.scaler.loss.has_noise
            and not (self.problem.hints or self.recoding or self.settings.worst or self.signs)
            and self.rows_are_alike
            and n_folds > 3  # Fewer mean that time is short.
            and self.data.y.size <= _MOST_LEFT_OUT_VALUES
            and len(np.unique(keys)) == len(keys)
        )
