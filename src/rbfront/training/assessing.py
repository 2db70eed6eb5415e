"""From the searches' elites to a front: errors, calibration and the choice of size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rbfront.data.dataset import Dataset
from rbfront.model.front import Front, Member, error_column
from rbfront.model.intervals import Calibration
from rbfront.network import Network, Predictor
from rbfront.network.predictor import row_chunks
from rbfront.search.base import State
from rbfront.search.measuring import logit_scale, row_losses
from rbfront.training.runs import Run
from rbfront.training.scaler import Scaler
from rbfront.tuning.samples import Samples

# The share of the loss that twice the units must save. Log loss rests on a few rows near the
# boundary, so it moves much more than accuracy does.
_PRICE_IN_SQUARED_ERROR, _PRICE_IN_LOG_LOSS = 0.005, 0.03
# Mean losses under this, in standardised units, differ only by rounding.
_EXACT = 1e-20


@dataclass(frozen=True, eq=False)
class Score:
    """A network's outputs on some rows."""

    outputs: np.ndarray  # (outputs, rows)
    rows: Samples
    classifying: bool

    @property
    def losses(self) -> np.ndarray:
        return row_losses(self.outputs, self.rows.targets, self.classifying)

    @property
    def residuals(self) -> np.ndarray:
        return self.rows.targets - self.outputs

    def mean(self, values: np.ndarray) -> np.ndarray:
        return values @ self.rows.weights / self.rows.weights.sum()

    def standard_error(self, values: np.ndarray) -> float:
        shares = self.rows.weights / self.rows.weights.sum()
        return float(np.linalg.norm(shares * (values - self.mean(values))))

    def columns(self, stage: str, targets: Sequence[str], scale: np.ndarray) -> dict[str, float]:
        """This score's columns of the front's table."""
        losses, error = self.losses, f"{stage}_error"
        loss, se = float(self.mean(losses)), self.standard_error(losses)
        if self.classifying:
            hits = self.outputs.argmax(axis=0) == self.rows.targets.argmax(axis=0)
            return {error: loss, f"{stage}_se": se, f"{stage}_accuracy": float(self.mean(hits))}
        unit = float(scale[0]) if len(targets) == 1 else 1.0
        by_target = np.sqrt(self.mean(self.residuals**2)) * scale
        return {
            error: math.sqrt(loss) * unit,
            f"{stage}_se": se / (2 * math.sqrt(loss)) * unit if loss else 0.0,
            "largest_error": float(np.abs(self.residuals).max()) * unit,
        } | {
            error_column(error, target, targets): float(rmse)
            for target, rmse in zip(targets, by_target, strict=True)
        }


def choose_size(losses: dict[int, float], classifying: bool) -> int:
    """The size with the lowest validation loss, after a small charge for each doubling."""
    price = _PRICE_IN_LOG_LOSS if classifying else _PRICE_IN_SQUARED_ERROR
    return min(losses, key=lambda m: max(losses[m], _EXACT) * (1 + price) ** math.log2(m + 2))


def assess(
    networks: dict[int, Network],
    runs: Sequence[Run],
    states: Sequence[State],
    data: Dataset,
    scaler: Scaler,
    novelty: np.ndarray,
    own_choice: int | None,
) -> Front:
    """Measure the delivered `networks` on the searched rows, and the folds' on held-out ones.

    `novelty` is that of the held-out rows, fold after fold. `own_choice` is the size that the
    search itself would deliver, where nothing validates.
    """
    whole, classifying = runs[0].whole.samples, data.classes is not None
    held_out = np.concatenate([np.zeros(0, int)] + [run.held_out for run in runs[1:]])
    validation = runs[0].measured.take(held_out)
    blocks = [whole.inputs[:, rows] for rows in row_chunks(whole.n_rows, 2048)]

    def measure(network: Network) -> Member:
        factor = runs[0].output_scale(network)
        learned = np.hstack([network.outputs(block) for block in blocks]) * factor
        unseen = _validation_outputs(network.n_units, runs[1:], states[1:])
        if whole.smoothing is not None:  # Smoothed labels leave a classifier too modest.
            sharpening = logit_scale(
                *((learned, whole) if unseen is None else (unseen, validation))
            )
            factor, learned = factor * sharpening, learned * sharpening
            unseen = None if unseen is None else unseen * sharpening
        errors = dict.fromkeys(("train_error", "validation_error", "validation_se"), math.nan)
        errors |= Score(learned, whole, classifying).columns("train", data.targets, scaler.scale)
        del errors["train_se"]
        calibration = None
        if unseen is not None:
            score = Score(unseen, validation, classifying)
            losses[network.n_units] = float(score.mean(score.losses))
            errors |= score.columns("validation", data.targets, scaler.scale)
            if not classifying:
                calibration = Calibration.of(
                    score.residuals.T, novelty, validation.weights, scaler.scale
                )
        scaling = scaler.offset, scaler.scale * factor
        predictor = Predictor(len(data.columns), scaler.features, network, *scaling, classifying)
        return Member(predictor, errors, calibration)

    losses: dict[int, float] = {}
    members = [measure(networks[size]) for size in sorted(networks)]
    if losses:
        chosen = choose_size(losses, classifying)
    elif own_choice is not None and own_choice in networks:
        chosen = own_choice
    else:
        chosen = min(members, key=lambda member: member.errors["train_error"]).n_units
    return Front(tuple(members), chosen)


def _validation_outputs(
    size: int, folds: Sequence[Run], states: Sequence[State]
) -> np.ndarray | None:
    """A fold that left this size off its front would have delivered its next smaller network."""
    fitting = [[m for m in state.elites if m <= size] for state in states]
    if not fitting or not all(fitting):
        return None
    networks = (state.elites[max(sizes)] for state, sizes in zip(states, fitting, strict=True))
    return np.hstack(list(map(Run.validation_outputs, folds, networks)))
