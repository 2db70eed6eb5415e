"""One fit from start to finish: scale, split, search, finish on all rows, and assess."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.model.model import Model
from rbfront.model.support import Support
from rbfront.network import Network
from rbfront.network.predictor import row_chunks
from rbfront.search.base import Problem
from rbfront.search.measuring import row_losses
from rbfront.training.assessing import assess
from rbfront.training.campaign import Standing, campaign
from rbfront.training.checkpoint import Checkpoint
from rbfront.training.folds import Fold, make_folds, row_keys
from rbfront.training.limits import require_within_limits, searched_rows
from rbfront.training.probes import probes_between
from rbfront.training.runs import Run
from rbfront.training.scaler import Scaler
from rbfront.training.scaling import choose_features
from rbfront.training.settings import Settings
from rbfront.tuning.clock import Clock
from rbfront.tuning.finishing import WeightSums
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import Samples

_MOST_LEFT_OUT_VALUES = 500  # Past this, the cost is cubic and a fold's handicap small.
_BLOCK_ROWS, _BLOCKS_A_WAVE = 8192, 16


@dataclass(frozen=True, eq=False)
class WarmStart:
    """What a later fit needs to continue this one. It holds hashes of rows, and no rows."""

    kind: tuple[object, ...]  # Fits of different kinds cannot share networks
    scaler: Scaler
    standing: Standing
    learned: tuple[np.ndarray, ...]  # For each fold, the keys of every row that it has trained on


class Training:
    def __init__(
        self, data: Dataset, settings: Settings, seed: int, warm: WarmStart | None, seconds: float
    ) -> None:
        """`seconds` is the time that the automatic validation must be affordable in."""
        self._data, self._settings = data, settings
        search, rng = settings.search, np.random.default_rng(seed)
        if search.adaptive:
            require_within_limits(data, settings)
            rows = rng.choice(len(data), searched_rows(data), replace=False)
        else:  # A published method breaks ties by the order of the rows.
            rows = np.arange(len(data))
        order = np.arange(len(rows)) if search.adaptive else rng.permutation(len(rows))
        self._keys = keys = row_keys(data, rows)
        outputs = data.targets if data.classes is None else tuple(data.classes.tolist())
        self._kind = search, settings.shape, settings.trend, settings.cv is None, outputs

        def split(learned: tuple[np.ndarray, ...]) -> list[Fold]:
            folds = make_folds(settings.cv, data, rows[order], keys[order], learned, seconds)
            return [Fold(*(np.sort(order[side]) for side in fold)) for fold in folds]

        scaler = Scaler.learn(data, rows, settings)
        if warm and not (
            warm.kind == self._kind and warm.scaler.serves_as_well(scaler, data, rows)
        ):
            warm = None
        folds = split(warm.learned if warm else ())
        if warm and len(folds) != len(warm.learned):
            warm, folds = None, split(())
        self._warm = warm
        self._scaler = warm.scaler if warm else scaler

        raw, features = data.floats(rows), self._scaler.features
        if search.scaling != "standard":
            features = choose_features(data.columns, raw, "standard")
        self._support = Support.of(features, raw, rng)
        novelties = (self._support.novelty(raw[fold.held_out]) for fold in folds)
        self._novelty = np.concatenate([np.zeros(0), *novelties])
        self._problem = self._pose(self._scaler.samples(data, rows), rng)
        search.check(self._problem)
        leave_one_out = self._may_leave_one_out(len(folds))
        self._runs = [Run(search, self._problem)]
        self._runs += [Run(search, self._problem, *fold, leave_one_out) for fold in folds]
        self.standing = warm.standing.reopened() if warm else Standing.start(self._runs, seed)
        self._finished: dict[int, Network] = {}

    def search(
        self,
        clock: Clock,
        n_jobs: int | None,
        report: Callable[[str], None],
        checkpoint: Checkpoint | None,
    ) -> None:
        if checkpoint:
            self.standing = checkpoint.resume(self._runs, self.standing)
        share = 0.6 if len(self._data) > self._problem.samples.n_rows else 0.93
        # Assessing costs a few passes over the rows, where a search on few rows makes thousands.
        share -= 0.15 * min(self._problem.samples.n_rows / 20_000, 1)
        searching = clock.within(share * clock.remaining)
        try:
            for standing, losses in campaign(self._runs, self.standing, n_jobs, searching):
                self.standing = standing
                report(self._status(losses))
                if checkpoint:
                    checkpoint.write(standing)
        finally:
            if checkpoint:
                checkpoint.write(self.standing, force=True)

    def finish(self, clock: Clock, n_threads: int) -> None:
        """Solve, on all rows, the weights of every network that was tuned on a part of them."""
        data, search = self._data, self._settings.search
        networks = [
            network
            for size, network in self._elites().items()
            if search.rows_used(self._problem, size) < len(data)
        ]
        if not networks:
            return

        def sum_block(rows: slice) -> np.ndarray:
            block = self._scaler.samples(data, rows)
            return np.array([WeightSums.of(network, block) for network in networks], dtype=object)

        blocks, totals = row_chunks(len(data), _BLOCK_ROWS), None
        with ThreadPoolExecutor(n_threads) as pool:
            for wave in row_chunks(len(blocks), _BLOCKS_A_WAVE):
                if clock.expired and wave.start:
                    return  # Sums over some blocks could be biased by the order of the rows.
                for sums in pool.map(sum_block, blocks[wave]):
                    totals = sums if totals is None else totals + sums
        assert totals is not None
        some = self._problem.samples.take(slice(_BLOCK_ROWS))
        priors = Priors(self._problem.prior_strength)
        for network, sums in zip(networks, totals, strict=True):
            loss = row_losses(network.outputs(some.inputs), some.targets, some.log_loss).mean()
            ridge, _ = priors.objective(some, network, float(loss))
            self._finished[network.n_units] = sums.step(network, ridge)

    def model(self) -> Model | None:
        """The best front so far, if there is one."""
        if not (networks := self._elites() | self._finished):
            return None
        data, states = self._data, [islands[0] for islands in self.standing.states]
        choice = states[0].choice if self._settings.search_chooses else None
        front = assess(networks, self._runs, states, data, self._scaler, self._novelty, choice)
        return Model(
            data.columns,
            data.targets,
            front,
            self._support,
            data.classes,
            data.named,
            data.flat,
            history=self.standing.lead.history,
        )

    def warm_start(self) -> WarmStart:
        learned = [self._keys[run.training] for run in self._runs[1:]]
        if self._warm:
            learned = [np.union1d(*pair) for pair in zip(learned, self._warm.learned, strict=True)]
        return WarmStart(self._kind, self._scaler, self.standing, tuple(learned))

    def _pose(self, samples: Samples, rng: np.random.Generator) -> Problem:
        settings, classifying = self._settings, self._data.classes is not None
        guarded = settings.search.adaptive and not classifying and settings.regularization != 0
        return Problem(
            samples,
            settings.shape,
            settings.min_units,
            settings.max_units,
            settings.regularization,
            settings.effort,
            classifying,
            self._scaler.features,
            self._scaler.scale,
            probes_between(samples.inputs, self._support, rng) if guarded else None,
        )

    def _may_leave_one_out(self, n_folds: int) -> bool:
        """Held-out rows may inform each other only if nothing ties them, such as time or groups."""
        data, settings = self._data, self._settings
        return (
            settings.search.adaptive
            and isinstance(settings.cv, str)
            and data.classes is None
            and data.groups is None
            and n_folds > 3  # Fewer mean that time is short.
            and data.y.size <= _MOST_LEFT_OUT_VALUES
            and len(np.unique(self._keys)) == len(self._keys)
        )

    def _elites(self) -> dict[int, Network]:
        least, most = self._settings.min_units, self._settings.max_units
        elites = self.standing.lead.elites
        return {m: elites[m] for m in elites if least <= m and (most is None or m <= most)}

    def _status(self, losses: dict[int, float]) -> str:
        lead = self.standing.lead
        status = f"Generation {len(lead.history)}, up to {max(lead.elites, default=0)} units"
        if losses:
            best = min(losses, key=losses.__getitem__)
            error = losses[best] if self._problem.classifying else self._problem.error(losses[best])
            status += f"; best validation error {error:.4g} at {best} units"
        return status
