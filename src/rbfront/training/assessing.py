"""From the searches' elites to a front: errors and calibration."""

import math

import numpy as np

from rbfront.model.front import Front, Member, error_column
from rbfront.network import Network, Predictor
from rbfront.network.predictor import row_chunks
from rbfront.search.base import State
from rbfront.training.bounding import unless_refuted
from rbfront.training.choosing import choose
from rbfront.training.folds import Fold
from rbfront.training.fronts import Fronts
from rbfront.training.handicap import Handicap
from rbfront.training.preparing import Setup
from rbfront.training.runs import Run
from rbfront.training.uncertainty.front import Validation, with_uncertainty
from rbfront.training.worst_case import Probes
from rbfront.tuning.losses.classes import logit_scale
from rbfront.tuning.samples import Samples


def assess(fronts: Fronts) -> Front:
    """Measure the delivered networks on the searched rows, and the folds' on held-out ones."""
    setup, states = fronts.setup, fronts.states
    runs, data, scaler, loss = setup.runs, setup.data, setup.scaler, setup.scaler.loss
    whole = runs[0].whole.samples
    held_out = np.concatenate([np.zeros(0, int)] + [run.held_out for run in runs[1:]])
    validation = runs[0].measured.take(held_out)
    blocks = [whole.inputs[:, rows] for rows in row_chunks(whole.n_rows, 2048)]
    resolution = np.sqrt(setup.settings.search.left_out_loss(states[0])) * scaler.scale
    least = whole.targets.min(axis=1) * scaler.scale + scaler.offset
    bounds = unless_refuted(setup.bounds, setup.settings.target_bounds, least, resolution)

    def report(stage: str, outputs: np.ndarray, rows: Samples) -> dict[str, float]:
        names = [error_column(f"{stage}_error", target, data.targets) for target in data.targets]
        return loss.report(stage, outputs, rows, scaler.scale, names)

    def bounded(outputs: np.ndarray) -> np.ndarray:
        for o, ends in enumerate(bounds):
            scaled = (np.array([ends.low, ends.high]) - scaler.offset[o]) / scaler.scale[o]
            outputs[o] = outputs[o].clip(*scaled)
        return outputs

    def measure(network: Network) -> Member:
        network = runs[0].unbiased(network)
        factor = runs[0].output_scale(network)
        learned = np.hstack([network.outputs(block) for block in blocks]) * factor
        learned = runs[0].comparable(learned)
        in_folds = list(map(Run.validation_outputs, runs[1:], fronts.in_folds(network.n_units)))
        learned, unseen = bounded(learned), bounded(np.hstack(in_folds)) if in_folds else None
        if whole.smoothing is not None:  # Smoothed labels leave a classifier too modest.
            sharpening = logit_scale(
                *((learned, whole) if unseen is None else (unseen, validation))
            )
            factor, learned = factor * sharpening, learned * sharpening
            unseen = None if unseen is None else unseen * sharpening
        errors = dict.fromkeys(("train_error", "validation_error", "validation_se"), math.nan)
        errors |= report("train", learned, whole)
        del errors["train_se"]
        largest = abs(learned - whole.targets).max(axis=1)
        fitted[network.n_units] = errors["train_error"], float(largest.max())
        if unseen is not None:
            row_losses[network.n_units] = loss.row_losses(unseen, validation.targets)
            validated[network.n_units] = unseen  # Each fold has its own posterior, and no handicap.
            unseen = handicap.removed(unseen, learned - whole.targets)
            errors |= report("validation", unseen, validation)
            largest = np.maximum(largest, abs(unseen - validation.targets).max(axis=1))
            largest = np.maximum(largest, probes.largest(network)) if probes else largest
            worst[network.n_units] = float(largest.max())
        if loss.has_noise:
            names = [error_column("largest_error", target, data.targets) for target in data.targets]
            errors["largest_error"] = float(largest.max())  # One target's is in its own units.
            errors |= zip(names, (largest * scaler.scale).tolist(), strict=True)
        scaling = scaler.offset, scaler.scale * factor
        predictor = Predictor(
            len(data.columns), scaler.features, network, *scaling, loss.softmax, bounds
        )
        return Member(predictor, errors)

    handicap = Handicap(setup, states)
    dense = [_dense_network(setup, state) for state in states]
    probed = loss.has_noise and len(dense) > 1 and all(dense) and not data.is_field
    probes = Probes(setup, [*filter(None, dense)], bounded) if probed else None
    worst: dict[int, float] = {}
    fitted: dict[int, tuple[float, float]] = {}
    row_losses: dict[int, np.ndarray] = {}
    validated: dict[int, np.ndarray] = {}
    members = [measure(network) for _, network in sorted(fronts.delivered.items())]
    chosen = choose(setup, fronts.lead, fitted, row_losses, worst, validation)
    front = Front(tuple(members), chosen)
    if not (loss.has_noise and validated):
        return front
    folds = [Fold(run.training, run.held_out) for run in runs[1:]]  # type: ignore[arg-type]
    evidence = Validation(whole, folds, validation, validated, handicap.level_share)
    evidence = evidence.recoded(setup.recoding, setup.rows)
    return with_uncertainty(front, evidence, dense[0], setup.settings.exact)


def _dense_network(setup: Setup, state: State) -> Network | None:
    """The largest whose units share the radii that the marginal likelihood chose."""
    front = setup.settings.search.front(state)
    sizes = [size for size in front if setup.problem.hints and front[size].is_dense]
    return front[max(sizes)] if sizes else None
