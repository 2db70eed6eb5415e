"""One fit from start to finish."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.utils import check_random_state

from rbfront.data.dataset import Dataset
from rbfront.errors import ParameterError
from rbfront.model.model import Model
from rbfront.network import Network
from rbfront.network.predictor import row_chunks
from rbfront.training.assessing import assess
from rbfront.training.blas_threads import serial_blas
from rbfront.training.campaign import Standing, campaign
from rbfront.training.checkpoint import Checkpoint
from rbfront.training.constraining import assess_constrained
from rbfront.training.fronts import Fronts
from rbfront.training.guessing import beats_guessing
from rbfront.training.knowledge.delivering import through_the_runs
from rbfront.training.outliers.screening import Screening
from rbfront.training.pairings import require_suitable_targets
from rbfront.training.preparing import Setup, WarmStart
from rbfront.training.progress import progress_bar
from rbfront.training.recoding.choice import with_kind_of_targets
from rbfront.training.refining import refined
from rbfront.training.settings import Settings
from rbfront.tuning.clock import Clock
from rbfront.tuning.finishing import WeightSums
from rbfront.tuning.priors import Priors

_BLOCK_ROWS, _BLOCKS_A_WAVE = 8192, 16
_GRACE = 5.0  # Seconds after Ctrl-C in which to make the front obey any constraints


class Fitted(NamedTuple):
    model: Model
    warm: WarmStart
    outliers: pd.DataFrame


def fit_front(
    data: Dataset,
    settings: Settings,
    warm: WarmStart | None = None,
    rescue: Callable[[Fitted], object] | None = None,
) -> Fitted:
    """Screen, scale and split, search, finish on all rows, refine, and assess.

    On a KeyboardInterrupt, which is raised again, `rescue` is handed any front found so far.
    """
    clock, path = Clock(settings.deadline - time.monotonic()), settings.checkpoint
    require_suitable_targets(data, settings)
    data = with_kind_of_targets(data, settings)
    checkpoint = Checkpoint(path, data, settings.document) if path else None
    seed = checkpoint.seed if checkpoint else None

    def before_search(share: float) -> Clock:
        """A fit that resumes must pose the same problem again, however long that takes."""
        return Clock() if checkpoint else clock.within(share * clock.remaining)

    with serial_blas(), progress_bar(settings.verbose) as report:
        screening = Screening.of(data, settings, before_search(1 / 3))
        seed = _seed(settings.random_state) if seed is None else seed
        setup = Setup(screening.cleaned(), settings, seed, warm, before_search(1 / 2))
        standing = checkpoint.resume(setup.runs, setup.start) if checkpoint else setup.start
        searching, finished = clock.within(_search_share(setup) * clock.remaining), {}
        try:
            try:
                rounds = campaign(setup.runs, standing, settings.n_jobs, searching)
                for standing, losses in rounds:
                    report(_status(setup, standing, losses))
                    if checkpoint:
                        checkpoint.write(standing)
            finally:
                if checkpoint:
                    checkpoint.write(standing, force=True)
            if not (elites := _elites(settings, standing)):
                raise ParameterError(
                    "No network of $min_units or more was found. Lower it, or "
                    "allow more $max_time; inputs that are all constant allow no units.",
                    "max_time",
                    min_units=settings.min_units,
                )
            finished = _finish(setup, elites, clock)
            cut_short = clock.hurried or standing.hurried or not standing.finished
            return _deliver(setup, screening, standing, elites | finished, clock, cut_short)
        except KeyboardInterrupt:
            if rescue and (elites := _elites(settings, standing)):
                grace = Clock(_GRACE if setup.signs else 0)
                with suppress(ParameterError):  # None may be within max_params yet.
                    rescue(_deliver(setup, screening, standing, elites | finished, grace, True))
            raise


def _seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return int(check_random_state(random_state).randint(2**31))


def _search_share(setup: Setup) -> float:
    """Of the time left. Assessing takes a few passes, and a search on few rows thousands."""
    n_rows = setup.problem.samples.n_rows
    more_to_do = len(setup.data) > n_rows or setup.signs
    share = (0.6 if more_to_do else 0.93) - 0.15 * min(n_rows / 20_000, 1)
    return share / 2 if setup.settings.worst or setup.settings.max_params else share


def _status(setup: Setup, standing: Standing, losses: dict[int, float]) -> str:
    lead = standing.lead
    status = f"Generation {len(lead.history)}, up to {max(lead.elites, default=0)} units"
    if losses:
        best = min(losses, key=losses.__getitem__)
        error = setup.scaler.loss.error(losses[best], setup.scaler.scale)
        status += f"; best validation error {error:.4g} at {best} units"
    return status


def _elites(settings: Settings, standing: Standing) -> dict[int, Network]:
    least, most, elites = (
        settings.min_units,
        settings.max_units,
        settings.search.front(standing.lead),
    )
    return {m: elites[m] for m in elites if least <= m and (most is None or m <= most)}


def _finish(setup: Setup, elites: dict[int, Network], clock: Clock) -> dict[int, Network]:
    """Solve, on all rows, the weights of every network that was tuned on a part of them."""
    data, problem, search = setup.data, setup.problem, setup.settings.search
    if setup.settings.exact and (taught := setup.runs[0].informed):
        points = taught.samples.inputs
        return {m: through_the_runs(net, problem.samples, points) for m, net in elites.items()}
    networks = [net for m, net in elites.items() if search.rows_used(problem, net) < len(data)]
    if not networks:
        return {}

    def sum_block(rows: slice) -> np.ndarray:
        block = setup.scaler.samples(data, rows)
        with serial_blas():
            return np.array([WeightSums.of(network, block) for network in networks], dtype=object)

    blocks, totals = row_chunks(len(data), _BLOCK_ROWS), None
    with ThreadPoolExecutor(effective_n_jobs(setup.settings.n_jobs)) as pool:
        for wave in row_chunks(len(blocks), _BLOCKS_A_WAVE):
            if wave.start and clock.expired:
                return {}  # Sums over some blocks could be biased by the order of the rows.
            for sums in pool.map(sum_block, blocks[wave]):
                totals = sums if totals is None else totals + sums
    assert totals is not None
    some, finished = problem.samples.take(slice(_BLOCK_ROWS)), {}
    for network, sums in zip(networks, totals, strict=True):
        loss = some.loss.row_losses(network.outputs(some.inputs), some.targets).mean()
        bent = some.bent(network.coordinates)
        ridge, _ = Priors(problem.prior_strength).objective(bent, network, float(loss))
        finished[network.n_units] = sums.step(network, ridge)
    return finished


def _deliver(
    setup: Setup,
    screening: Screening,
    standing: Standing,
    networks: dict[int, Network],
    clock: Clock,
    cut_short: bool,
) -> Fitted:
    """Keep to any budget and level the errors, then obey any signs, and measure the result."""
    fronts = Fronts.of(setup, [run[0] for run in standing.states], networks)
    refining = clock.within(clock.remaining / 2) if setup.signs else clock
    fronts = refined(fronts, screening.fences, standing.seed, refining)
    front = assess_constrained(fronts, screening, clock) if setup.signs else assess(fronts)
    data, cut_short = screening.given, cut_short or clock.hurried
    table = data.classes, data.named, data.flat
    record = setup.settings.document, standing.lead.history
    model = Model(
        data.columns, data.targets, front, setup.support, *table, *record, cut_short=cut_short
    )
    model = replace(
        model,
        front=screening.applied_to(setup.recoding.restored(front) if setup.recoding else front),
        set_aside=tuple(cells.group for cells in screening.cells),
        beats_guessing=beats_guessing(front, setup),
    )
    return Fitted(model, setup.warm_start(standing), screening.to_frame())
