"""Which size of the front a fit delivers."""

import numpy as np

from rbfront.search.base import State, best_size
from rbfront.training.preparing import Setup
from rbfront.tuning.losses.base import Loss
from rbfront.tuning.samples import Samples

# In standardised units
_EXACT = 1e-20  # Mean losses under this differ only by rounding.
_THROUGH = 1e-7  # A network that misses no row by more passes through them.

_WORTH_IN_ROWS = 100
_WORST_PRICE = 0.1  # Of twice the units. A largest error is luckier than a mean, so it is high.


def choose_size(losses: dict[int, float], loss: Loss) -> int:
    """The size with the lowest loss, after a small charge for each doubling."""
    return best_size({m: max(mean, _EXACT) for m, mean in losses.items()}, loss.choice_price, 2)


def choose(
    setup: Setup,
    state: State,
    learned: dict[int, tuple[float, float]],
    held_out: dict[int, np.ndarray],
    worst: dict[int, float],
    validation: Samples,
) -> int:
    """By size, `learned` has the training error and largest miss, and `held_out` the row losses.

    `worst` has the largest error that is to be expected of a validated size.
    """
    search, loss = setup.settings.search, validation.loss
    if setup.settings.exact:  # Only a network that passes through the rows will do.
        bar = max(_THROUGH, min(miss for _, miss in learned.values()))
        learned = {size: pair for size, pair in learned.items() if pair[1] <= bar}
    if setup.settings.worst:
        largest = {m: worst[m] for m in learned if m in worst}
        largest = largest or {m: miss for m, (_, miss) in learned.items()}
        return best_size({m: max(e, _EXACT**0.5) for m, e in largest.items()}, _WORST_PRICE, 2)
    losses = {m: float(validation.mean(held_out[m])) for m in learned if m in held_out}
    if not losses:
        if setup.settings.search_chooses and state.choice in learned:
            return state.choice
        return min(learned, key=learned.__getitem__)
    # A few held-out rows are easily lucky, so the search's own view counts too.
    share = _WORTH_IN_ROWS / (_WORTH_IN_ROWS + validation.n_rows)
    # A pupil that departs by more than its teacher errs may be the one that is right.
    most = 1 / (1 - share) ** 2 + 1
    for size, ratio in search.second_opinion(setup.runs[0].problem, state).items():
        if size in losses and setup.runs[0].informed:
            # These pupils saw only their teacher, which may be better than a few rows can show.
            losses[size] = 1 + (ratio - 1) / (1 - share)
        elif size in losses:
            losses[size] = (losses[size] + loss.least_loss) * min(ratio, most) ** share
    return choose_size(losses, loss)
