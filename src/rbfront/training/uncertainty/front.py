"""Giving a validated front its posterior, and each member its calibration."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rbfront.model.front import Front, Member
from rbfront.model.intervals import Calibration
from rbfront.network import Network
from rbfront.network.clusters import square_distances
from rbfront.training.folds import Fold
from rbfront.training.uncertainty.calibrating import HeldOut, calibrate
from rbfront.training.uncertainty.process import Prior, Summary, evenly
from rbfront.tuning.samples import Samples

_MOST_HELD_OUT, _MOST_TRAINING = 3000, 2000
_FLATTEST = 0.1  # Of the slope at the target. A guess may have sunk to where there is none.
_NOISE_DOUBT = 3.0  # The factor by which the process may have underrated the noise's variance


class Validation(NamedTuple):
    samples: Samples  # All that were searched
    folds: Sequence[Fold]
    rows: Samples  # Those held out, fold by fold
    outputs: dict[int, np.ndarray]  # For those rows, by size
    level_share: float  # Of a fold's squared error, what is left between all levels. 0 off a grid.


def with_uncertainty(
    front: Front, validation: Validation, dense: Network | None, exact: bool
) -> Front:
    """A held-out row is judged by its fold's posterior, which is wider for the rows it lacks."""
    samples, folds = validation.samples, validation.folds
    guide = dense or front.with_units(front.chosen).network.core
    process = Prior.learn(guide, dense is not None, samples, exact)
    summary = Summary(process, samples, exact)
    delivered = summary.delivered()
    some = evenly(validation.rows.n_rows, _MOST_HELD_OUT)
    rows, training = (
        validation.rows.take(some),
        samples.take(evenly(samples.n_rows, _MOST_TRAINING)),
    )
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.held_out) for fold in folds])[some]
    places, variances = process.kernel.places(rows.inputs), np.empty(len(some))
    for k in np.unique(fold_of):
        posterior = summary.of_rows(folds[k].training)
        own = places[:, fold_of == k]
        v = posterior.variance(own)
        if validation.level_share:  # No row can show that the kernel is as smooth as it seems.
            nearest = posterior.points[
                :, square_distances(own.T, posterior.points.T).argmin(axis=1)
            ]
            v = np.minimum(v, delivered.variance((own + nearest) / 2) / validation.level_share)
        variances[fold_of == k] = v
    parts = fold_of if len(folds) > 1 else np.arange(len(some)) % 5
    held_out = HeldOut(places, variances, rows.weights / rows.weights.mean(), parts)

    def calibrations(member: Member) -> list[Calibration]:
        network = member.network.core
        residuals, sums = _before_unwarps(
            network, validation.outputs[member.n_units][:, some], rows
        )
        misses, _ = _before_unwarps(network, network.outputs(training.inputs), training)
        parts = residuals, sums, process.amplitudes.tolist(), training.mean(abs(misses)).tolist()
        return [calibrate(held_out, *target) for target in zip(*parts, strict=True)]

    fitted = {m.n_units: calibrations(m) for m in front if m.n_units in validation.outputs}
    # The noise is what no network explains. The rest of each one's constant is its own misfit.
    noise = np.min([[target.misfit for target in member] for member in fitted.values()], axis=0)
    noise = np.minimum(noise, _NOISE_DOUBT * process.noise * process.amplitudes).tolist()

    def calibrated(member: Member) -> Member:
        if member.n_units not in fitted:
            return member
        pairs = zip(fitted[member.n_units], noise, strict=True)
        split = tuple(replace(c, misfit=c.misfit - part, noise=part) for c, part in pairs)
        return replace(member, calibration=split)

    return Front(tuple(map(calibrated, front)), front.chosen, delivered)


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
