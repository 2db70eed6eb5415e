"""Whether a front is any better than a guess that ignores the inputs."""

import numpy as np

from rbfront.model.front import Front
from rbfront.training.preparing import Setup

# The best of many sizes gains about so many rows' worth of loss by chance.
_CHANCE_ROWS, _LEAST_GAIN, _MOST_GAIN = 4.0, 0.002, 0.5


def beats_guessing(front: Front, setup: Setup) -> bool:
    """Each fold guesses the mean of its training rows. Without validation, nothing says no."""
    errors = [m.validation_error for m in front if not np.isnan(m.validation_error)]
    folds, loss = setup.runs[1:], setup.scaler.loss
    if not errors or not folds:
        return True
    guesses = []
    for fold in folds:
        rows = fold.problem.samples
        guess = rows.mean(rows.targets)
        guess = guess if loss.has_noise else np.log(guess + 0.5 / rows.n_rows)
        guesses.append(fold.comparable(np.repeat(guess[:, None], fold.validation.n_rows, axis=1)))
    held_out = np.concatenate([np.asarray(fold.held_out) for fold in folds])
    unseen = setup.runs[0].measured.take(held_out)
    guessed = float(unseen.mean(loss.row_losses(np.hstack(guesses), unseen.targets)))
    gain = float(np.clip(_CHANCE_ROWS / unseen.n_rows, _LEAST_GAIN, _MOST_GAIN))
    bar = loss.error((1 - gain) * guessed, setup.scaler.scale)
    return min(errors) < bar or guessed <= loss.least_loss  # A constant is known, not guessed.
