"""`monotonic_cst`: every network of every run is made to obey it, before any is assessed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter

import numpy as np
from joblib import Parallel, delayed

from rbfront.data.dataset import Dataset
from rbfront.model.front import Front, Member
from rbfront.model.monotony import PROVED, UNCONSTRAINED
from rbfront.network import Feature, Network
from rbfront.network.features import encode
from rbfront.network.predictor import row_chunks
from rbfront.search.base import State
from rbfront.training.assessing import assess
from rbfront.training.blas_threads import serial_blas
from rbfront.training.outliers.screening import Screening
from rbfront.training.preparing import Setup
from rbfront.tuning.clock import Clock
from rbfront.tuning.monotone.box import Box, Choice
from rbfront.tuning.monotone.constrained import Constrained, Constraint

_PROOF_WORK, _CHOSEN_PROOF_WORK = 1e7, 1.5e8  # Units evaluated, at some nanoseconds each
_STEPS, _FEW_STEPS = 20, 3  # Of retuning


def assess_constrained(
    networks: dict[int, Network],
    setup: Setup,
    states: Sequence[State],
    screening: Screening,
    clock: Clock,
) -> Front:
    """As `assess`, once all networks obey the signs over the box of the given inputs."""
    search, features = setup.settings.search, setup.scaler.features
    signs = np.array([setup.signs.get(f.column, 0) * _is_value(f) for f in features], float)
    box = box_of(screening.given.fenced(screening.fences), features)
    strength, hints = setup.problem.prior_strength, setup.problem.hints
    relative = bool(hints and hints.unwarps)
    constraints = [
        Constraint(signs, box, run.problem.samples, strength, search.left_out_loss(state), relative)
        for run, state in zip(setup.runs, states, strict=True)
    ]
    free = [search.front(state) for state in states]
    free[0] = free[0] | networks

    contenders = _largest_contender(setup, free)

    def constrain(k: int, size: int, work: float = _PROOF_WORK) -> Constrained:
        work *= k == 0 and size in networks  # A fold's network is only ever measured.
        steps = _STEPS if size <= contenders else _FEW_STEPS
        with serial_blas():
            return constraints[k].applied(free[k][size], steps, work, clock)

    # Small sizes first, so that a lack of time hurries the same sizes in every run.
    tasks = sorted(((k, m) for k, front in enumerate(free) for m in front), key=itemgetter(1))
    on_threads = Parallel(setup.settings.n_jobs, require="sharedmem")
    results = dict(zip(tasks, on_threads(delayed(constrain)(*task) for task in tasks), strict=True))
    held = [{size: results[k, size].network for size in front} for k, front in enumerate(free)]
    states = [
        _with(state, search.front(state), new) for state, new in zip(states, held, strict=True)
    ]
    front = assess({size: held[0][size] for size in networks}, setup, states)
    if not (results[0, front.chosen].proved or clock.expired):
        if (again := constrain(0, front.chosen, _CHOSEN_PROOF_WORK)).proved:
            results[0, front.chosen], held[0][front.chosen] = again, again.network
            front = assess({size: held[0][size] for size in networks}, setup, states)

    def annotated(member: Member) -> Member:
        size, errors = member.n_units, member.errors
        ratio = _error(setup, free, size) / (_error(setup, held, size) + 1e-300)
        own = errors["train_error" if math.isnan(member.validation_error) else "validation_error"]
        extra = {UNCONSTRAINED: own * ratio, PROVED: int(results[0, size].proved)}
        return replace(member, errors=errors | extra)

    return replace(front, members=tuple(map(annotated, front)))


def box_of(data: Dataset, features: Sequence[Feature]) -> Box:
    """Each number within its range, and every category and gap. A periodic input goes round."""
    blocks = (data.floats(np.r_[rows]) for rows in row_chunks(len(data)))
    ends = np.vstack([[np.fmin.reduce(raw), np.fmax.reduce(raw)] for raw in blocks])
    ends = np.array([np.fmin.reduce(ends), np.fmax.reduce(ends)])
    low, high = np.sort(encode(features, ends)).T.copy()
    marks: dict[int, list[int]] = {}
    for k, feature in enumerate(features):
        if feature.transform.reads in ("sine", "cosine"):
            low[k], high[k] = feature.shift - feature.gain, feature.shift + feature.gain
        elif not _is_value(feature):
            marks.setdefault(feature.column, []).append(k)
    choices = []
    for column, inputs in marks.items():
        codes = np.append(np.arange(max(len(data.columns[column].categories), 1)), np.nan)
        own = [features[k]._replace(column=0) for k in inputs]
        states = np.unique(encode(own, codes[:, None]), axis=1)
        low[inputs], high[inputs] = states.min(axis=1), states.max(axis=1)
        choices.append(Choice(np.array(inputs), states))
    return Box(low, high, tuple(choices))


def _largest_contender(setup: Setup, fronts: list[dict[int, Network]]) -> int:
    """Constraints may call for more units than validate best without, but not for many more."""
    sizes = [size for size, network in fronts[0].items() if len(network.radii) == size]
    return 2 * min(sizes, key=partial(_error, setup, fronts), default=0) + 6


def _is_value(feature: Feature) -> bool:
    return feature.transform.reads == "value"


def _with(state: State, front: dict[int, Network], new: dict[int, Network]) -> State:
    """The state, with `new` networks wherever it holds those of its `front`."""
    swapped = {network: new[size] for size, network in front.items()}
    return replace(
        state,
        elites={size: swapped.get(network, network) for size, network in state.elites.items()},
        population=tuple(swapped.get(network, network) for network in state.population),
    )


def _error(setup: Setup, fronts: list[dict[int, Network]], size: int) -> float:
    """In proportion to a size's error on the held-out rows, or without any on all rows."""
    loss, sizes = setup.scaler.loss, [[m for m in front if m <= size] for front in fronts[1:]]
    if sizes and all(sizes):
        folds = zip(setup.runs[1:], fronts[1:], map(max, sizes), strict=True)
        return loss.error(sum(run.held_out_losses({m: front[m]})[m] for run, front, m in folds), 1)
    rows = setup.problem.samples
    whole = replace(setup.runs[0], held_out=np.arange(rows.n_rows))
    return loss.error(whole.held_out_losses({size: fronts[0][size]})[size], 1)
