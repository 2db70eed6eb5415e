"""`monotonic_cst`: every network of every run is made to obey it, before any is assessed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.model.front import Front, Member
from rbfront.model.monotony import PROVED, UNCONSTRAINED
from rbfront.network import Feature, Network
from rbfront.network.features import encode
from rbfront.network.predictor import row_chunks
from rbfront.training.assessing import assess
from rbfront.training.fronts import Fronts
from rbfront.training.outliers.screening import Screening
from rbfront.tuning.clock import Clock
from rbfront.tuning.monotone.box import Box, Choice
from rbfront.tuning.monotone.constrained import Constrained, Constraint

_PROOF_WORK, _CHOSEN_PROOF_WORK = 1e7, 1.5e8  # Units evaluated, at some nanoseconds each
_STEPS, _FEW_STEPS = 20, 3  # Of retuning


def assess_constrained(free: Fronts, screening: Screening, clock: Clock) -> Front:
    """As `assess`, once all networks obey the signs over the box of the given inputs."""
    constraints, sizes = _constraints(free, screening), sorted(free.delivered)
    contenders, obeying = _largest_contender(free), dict[tuple[int, Network], Constrained]()
    steps = {size: _STEPS if size <= contenders else _FEW_STEPS for size in sizes}

    def constrain(size: int, r: int, clock: Clock) -> Constrained:
        network = free.in_runs(size)[r]
        if (r, network) not in obeying:  # A fold's may stand for several sizes.
            work = 0 if r else _PROOF_WORK  # And it is only ever measured.
            obeying[r, network] = constraints[r].applied(network, steps[size], work, clock)
        return obeying[r, network]

    held, proved = free.delivering({}), {}
    for done, size in enumerate(sizes):
        if done and clock.expired:
            break  # A size that there is no time to make sure of is left off the front.
        share = clock.within(3 * clock.remaining / (len(sizes) - done))
        results = free.in_each_run(partial(constrain, size), share, len(free.in_runs(size)))
        held = held.with_size(size, [result.network for result in results])
        proved[size] = results[0].proved

    size = (front := assess(held)).chosen
    if not proved[size] and constraints[0].may_prove(held.delivered[size]) and clock.remaining:
        again = constraints[0].applied(free.delivered[size], steps[size], _CHOSEN_PROOF_WORK, clock)
        if again.proved:
            held, proved[size] = held.with_size(size, [again.network]), True
            front = assess(held)

    def annotated(member: Member) -> Member:
        size, errors = member.n_units, member.errors
        ratio = _error(free, size) / (_error(held, size) + 1e-300)
        own = errors["train_error" if math.isnan(member.validation_error) else "validation_error"]
        extra = {UNCONSTRAINED: own * ratio, PROVED: int(proved[size])}
        return replace(member, errors=errors | extra)

    return replace(front, members=tuple(map(annotated, front)))


def _constraints(fronts: Fronts, screening: Screening) -> list[Constraint]:
    """One for each run. The box also spans the rows that were set aside for their targets."""
    setup = fronts.setup
    features, problem, search = setup.scaler.features, setup.problem, setup.settings.search
    signs = np.array([setup.signs.get(f.column, 0) * _is_value(f) for f in features], float)
    box = box_of(screening.given.fenced(screening.fences), features)
    strength, relative = problem.prior_strength, bool(problem.hints and problem.hints.unwarps)
    # A new spline would spend numbers that a budget has already spent.
    warpable = problem.samples.warpable & bool(problem.hints and not setup.settings.max_params)
    samples = (replace(run.problem.samples, warpable=warpable) for run in setup.runs)
    return [
        Constraint(signs, box, rows, strength, search.left_out_loss(state), relative)
        for rows, state in zip(samples, fronts.states, strict=True)
    ]


def box_of(data: Dataset, features: Sequence[Feature]) -> Box:
    """Each number within its range, and every category and gap. A periodic input goes round."""
    levels = data, *data.cheaper
    blocks = (level.floats(np.r_[rows]) for level in levels for rows in row_chunks(len(level)))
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


def _largest_contender(fronts: Fronts) -> int:
    """Constraints may call for more units than validate best without, but not for many more."""
    sizes = [size for size, network in fronts.delivered.items() if not network.is_dense]
    return 2 * min(sizes, key=partial(_error, fronts), default=0) + 6


def _is_value(feature: Feature) -> bool:
    return feature.transform.reads == "value"


def _error(fronts: Fronts, size: int) -> float:
    """In proportion to a size's error on the held-out rows, or without any on all rows."""
    setup, loss = fronts.setup, fronts.held_out_loss(fronts.in_folds(size))
    if loss == math.inf:
        n_rows = setup.problem.samples.n_rows
        whole = replace(setup.runs[0], held_out=np.arange(n_rows))
        loss = whole.held_out_losses({size: fronts.delivered[size]})[size] / n_rows
    return setup.scaler.loss.error(loss, 1.0)
