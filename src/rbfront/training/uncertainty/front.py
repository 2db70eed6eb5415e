"""Giving a validated front its posterior, and each member its calibration."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from rbfront.model.front import Front, Member
from rbfront.model.intervals import Calibration
from rbfront.model.posterior import Posterior
from rbfront.network import Network
from rbfront.network.clusters import square_distances
from rbfront.training.folds import Fold
from rbfront.training.recoding.choice import Recoding
from rbfront.training.recoding.field import Field
from rbfront.training.uncertainty.calibrating import HeldOut, calibrate
from rbfront.training.uncertainty.field import HeldOutCells
from rbfront.training.uncertainty.process import Prior, Summary, evenly
from rbfront.tuning.samples import Samples

_MOST_HELD_OUT, _MOST_TRAINING = 3000, 2000
_MOST_CELLS, _FEWEST_ROWS = 4_000_000, 100  # Of a field, that are measured one by one
_FLATTEST = 0.1  # Of the slope at the target. A guess may have sunk to where there is none.
_NOISE_DOUBT = 3.0  # The factor by which the process may have underrated the noise's variance

Calibrated = dict[int, tuple[Member, list[Calibration]]]  # By size


class Validation(NamedTuple):
    samples: Samples  # All that were searched
    folds: Sequence[Fold]
    rows: Samples  # Those held out, fold by fold
    outputs: dict[int, np.ndarray]  # For those rows, by size
    level_share: float  # Of a fold's squared error, what is left between all levels. 0 off a grid.
    field: Field | None = None
    known: np.ndarray | None = None  # (targets, searched rows), if a few targets have gaps

    def recoded(self, recoding: Recoding | None, searched: np.ndarray) -> "Validation":
        if isinstance(recoding, Field):
            return self._replace(field=recoding)
        return self._replace(known=recoding.known[searched].T) if recoding else self


def with_uncertainty(
    front: Front, validation: Validation, dense: Network | None, exact: bool
) -> Front:
    """A held-out row is judged by its fold's posterior, which is wider for the rows it lacks."""
    samples, field = validation.samples, validation.field
    guide = dense or front.with_units(front.chosen).network.core
    process = Prior.learn(guide, dense is not None, samples, exact)
    summary = Summary(process, samples, exact, validation.known)
    delivered = summary.delivered()
    affordable = max(_MOST_CELLS // len(field.given.targets), _FEWEST_ROWS) if field else math.inf
    some = evenly(validation.rows.n_rows, int(min(_MOST_HELD_OUT, affordable)))
    held_out = _held_out(validation, some, summary, delivered)
    explained = _NOISE_DOUBT * process.noise * process.amplitudes

    if field:
        cells = HeldOutCells(field, held_out[0][1], some)
        members, outside = _for_field(front, validation, cells, float(process.amplitudes.mean()))
        explained = np.array([explained.mean() + min(outside, field.noise)])
    else:
        members = _for_targets(front, validation, some, held_out, process.amplitudes)
    # The noise is what no network explains. The rest of each one's constant is its own misfit.
    noise = np.min([[target.misfit for target in fitted] for _, fitted in members.values()], axis=0)
    noise = np.minimum(noise, explained).tolist()

    def calibrated(member: Member) -> Member:
        if member.n_units not in members:
            return member
        member, fitted = members[member.n_units]
        pairs = zip(fitted, noise, strict=True)
        split = tuple(replace(c, misfit=c.misfit - part, noise=part) for c, part in pairs)
        return replace(member, calibration=split)

    return Front(tuple(map(calibrated, front)), front.chosen, delivered)


def _held_out(
    validation: Validation, some: np.ndarray, summary: Summary, delivered: Posterior
) -> list[tuple[np.ndarray, HeldOut]]:
    """For each target, those of `some` rows that have it. Without gaps, one entry serves all."""
    folds, rows = validation.folds, validation.rows.take(some)
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.held_out) for fold in folds])[some]
    parts = fold_of if len(folds) > 1 else np.arange(len(some)) % 5
    known = np.ones((1, len(some)), bool)
    if validation.known is not None:
        known = validation.known[:, np.concatenate([fold.held_out for fold in folds])[some]]
    places, variances = delivered.kernel.places(rows.inputs), np.empty(known.shape)
    for k in np.unique(fold_of):
        shared, own = summary.of_rows(folds[k].training), places[:, fold_of == k]
        for o in range(len(known)):
            posterior = shared.of_target(o)
            v = posterior.variance(own)
            if validation.level_share:  # No row can show that the kernel is as smooth as it seems.
                nearest = posterior.points[
                    :, square_distances(own.T, posterior.points.T).argmin(axis=1)
                ]
                between = delivered.of_target(o).variance((own + nearest) / 2)
                v = np.minimum(v, between / validation.level_share)
            variances[o, fold_of == k] = v

    def of_target(has: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, HeldOut]:
        has = has | (len(np.unique(parts[has])) < 2)
        weights = rows.weights[has] / rows.weights[has].mean()
        return has, HeldOut(np.ascontiguousarray(places[:, has]), v[has], weights, parts[has])

    return list(map(of_target, known, variances))


def _for_targets(
    front: Front,
    validation: Validation,
    some: np.ndarray,
    held_out: list[tuple[np.ndarray, HeldOut]],
    amplitudes: np.ndarray,
) -> Calibrated:
    samples, rows = validation.samples, validation.rows.take(some)
    learned = evenly(samples.n_rows, _MOST_TRAINING)
    training = samples.take(learned)

    def calibrations(member: Member) -> list[Calibration]:
        network = member.network.core
        residuals, sums = _before_unwarps(
            network, validation.outputs[member.n_units][:, some], rows
        )
        misses, _ = _before_unwarps(network, network.outputs(training.inputs), training)
        usual = training.mean(abs(misses))
        if validation.known is not None:
            known = validation.known[:, learned]
            usual = training.mean(abs(misses) * known) / (training.mean(known) + 1e-300)
        parts = cycle(held_out), residuals, sums, amplitudes.tolist(), usual.tolist()
        return [
            calibrate(own, residual[has], total[has], amplitude, miss)
            for (has, own), residual, total, amplitude, miss in zip(*parts, strict=False)
        ]

    return {m.n_units: (m, calibrations(m)) for m in front if m.n_units in validation.outputs}


def _for_field(
    front: Front, validation: Validation, cells: HeldOutCells, amplitude: float
) -> tuple[Calibrated, float]:
    """And the mean square of the errors that no mode spans."""
    residuals = {size: validation.rows.targets - seen for size, seen in validation.outputs.items()}
    outside = cells.outside(residuals.get(front.chosen, residuals[max(residuals)]))
    members: Calibrated = {}
    for size, own in residuals.items():
        member, calibration = cells.calibrated(front.with_units(size), own, outside, amplitude)
        members[size] = member, [calibration]
    return members, float(np.mean(outside**2))


def _before_unwarps(
    network: Network, outputs: np.ndarray, rows: Samples
) -> tuple[np.ndarray, np.ndarray]:
    """The residuals over the slope of any unwarp, and the sums at which that is taken."""
    coordinates = network.coordinates
    sums = coordinates.sums_for(outputs)
    if not coordinates.unwarps:
        return rows.targets - outputs, sums
    ours, theirs = (
        abs(coordinates.unwarp_slopes(s)) for s in (sums, coordinates.sums_for(rows.targets))
    )
    return (rows.targets - outputs) / np.maximum(ours, _FLATTEST * theirs), sums
