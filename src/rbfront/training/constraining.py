"""`monotonic_cst`: every network of every run is made to obey it, before any is assessed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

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
    search, constraints = setup.settings.search, _constraints(setup, states, screening)
    free = [search.front(state) for state in states]
    free[0] = free[0] | networks
    contenders = _largest_contender(setup, free)

    def constrain(k: int, size: int, clock: Clock, work: float = _PROOF_WORK) -> Constrained:
        work *= k == 0 and size in networks  # Any other network is only ever measured.
        steps = _STEPS if size <= contenders else _FEW_STEPS
        with serial_blas():
            return constraints[k].applied(free[k][size], steps, work, clock)

    held: list[dict[int, Network]] = [{} for _ in free]
    proved = {}
    with Parallel(setup.settings.n_jobs, require="sharedmem") as on_threads:
        for done, size in enumerate(sorted(free[0])):
            if size > min(networks) and clock.expired:
                break  # A size that there is no time to make sure of is left off the front.
            share = clock.within(3 * clock.remaining / (len(free[0]) - done))
            tasks = [(k, m) for k, m in _standing_for(size, free).items() if m not in held[k]]
            results = on_threads(delayed(constrain)(*task, share) for task in tasks)
            for (k, m), result in zip(tasks, results, strict=True):
                held[k][m] = result.network
            proved[size] = results[0].proved

    def assessed() -> Front:
        swapped = [_with(s, search.front(s), new) for s, new in zip(states, held, strict=True)]
        return assess({m: held[0][m] for m in networks if m in held[0]}, setup, swapped)

    front = assessed()
    if not proved[size := front.chosen] and constraints[0].may_prove(held[0][size]):
        again = constrain(0, size, clock, _CHOSEN_PROOF_WORK) if clock.remaining else None
        if again and again.proved:
            held[0][size], proved[size] = again
            front = assessed()

    def annotated(member: Member) -> Member:
        size, errors = member.n_units, member.errors
        ratio = _error(setup, free, size) / (_error(setup, held, size) + 1e-300)
        own = errors["train_error" if math.isnan(member.validation_error) else "validation_error"]
        extra = {UNCONSTRAINED: own * ratio, PROVED: int(proved[size])}
        return replace(member, errors=errors | extra)

    return replace(front, members=tuple(map(annotated, front)))


def _constraints(setup: Setup, states: Sequence[State], screening: Screening) -> list[Constraint]:
    """One for each run. The box also spans the rows that were set aside for their targets."""
    features, problem, search = setup.scaler.features, setup.problem, setup.settings.search
    signs = np.array([setup.signs.get(f.column, 0) * _is_value(f) for f in features], float)
    box = box_of(screening.given.fenced(screening.fences), features)
    strength, relative = problem.prior_strength, bool(problem.hints and problem.hints.unwarps)
    warpable = problem.samples.warpable & bool(problem.hints)
    samples = (replace(run.problem.samples, warpable=warpable) for run in setup.runs)
    return [
        Constraint(signs, box, rows, strength, search.left_out_loss(state), relative)
        for rows, state in zip(samples, states, strict=True)
    ]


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


def _standing_for(size: int, fronts: list[dict[int, Network]]) -> dict[int, int]:
    """By run: this size or, where a fold lacks it, the next smaller, as `assess` pairs them."""
    fitting = ([m for m in front if m <= size] for front in fronts)
    return {k: max(sizes) for k, sizes in enumerate(fitting) if sizes}


def _with(state: State, front: dict[int, Network], new: dict[int, Network]) -> State:
    """The state with `new` networks in place of its `front`'s, and no other that has units."""
    swapped = {front[size]: network for size, network in new.items() if size in front}
    kept = (net for net in state.population if net in swapped or not net.n_units)
    return replace(
        state,
        elites={m: swapped[net] for m, net in state.elites.items() if net in swapped},
        population=tuple(swapped.get(net, net) for net in kept),
    )


def _error(setup: Setup, fronts: list[dict[int, Network]], size: int) -> float:
    """In proportion to a size's error on the held-out rows, or without any on all rows."""
    runs, sizes = dict(enumerate(setup.runs)), _standing_for(size, fronts)
    whole = runs.pop(0)
    if not runs or len(sizes) < len(fronts):
        runs = {0: replace(whole, held_out=np.arange(setup.problem.samples.n_rows))}
    losses = (run.held_out_losses({size: fronts[k][sizes[k]]})[size] for k, run in runs.items())
    return setup.scaler.loss.error(sum(losses), 1.0)
