"""All that a loss says of itself. Outputs, targets and residuals are (outputs, rows)."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from rbfront.network import Network

if TYPE_CHECKING:
    from rbfront.tuning.samples import Samples


class Variance(NamedTuple):
    """What is believed of the mean square of a group of values, before seeing them."""

    typical: float  # The mean square of imagined values
    imagined: float  # How many are imagined,
    imagined_each: float = 0.0  # and how many more for each real one
    count_each: float = 1.0  # How much each real value counts
    half_crowding: float = 0.0  # At so many parameters a row, the prior has half its strength

    def term(self, squares: np.ndarray, size: float, crowding: float) -> tuple[float, np.ndarray]:
        """(count, total) for `size` values whose squares sum to `squares`."""
        fade = crowding / (crowding + self.half_crowding)
        total = squares + (self.imagined + self.imagined_each * size) * self.typical
        return fade * (self.count_each * size + self.imagined), total


class Beliefs(NamedTuple):
    """In standardised units. The last five are precisions of normal priors; see docs/method.md."""

    weights: Variance
    slopes: Variance
    sharpness: Variance  # Of 1 / radius, for each input: this learns which inputs matter
    radius: float  # The typical one, over the root of the number of inputs
    center: float
    overall: float  # Of the mean log radius
    by_unit: float  # Of a unit's mean log radius, about that
    by_input: float  # Of an input's
    remainder: float  # Of what is left of a log radius


class Loss(Protocol):
    kernel: int  # Which compiled value `objective.evaluate` calls
    quadratic: bool  # In the weights, so that they are solved and Levenberg-Marquardt applies
    has_noise: bool  # Whether residuals have a variance to estimate, which may be nil
    softmax: bool  # Whether the delivered outputs are logits
    beliefs: Beliefs
    least_loss: float  # Gains in a mean row loss far under this are not worth searching for
    heaviest_row: float  # The most that one held-out row may count, as a share of all
    # What twice the units must save: of the loss, to be chosen; of its root, to be searched around.
    choice_price: float
    focus_price: float

    def value(self, residuals: np.ndarray, samples: "Samples") -> float:
        """What tuning minimises, from a fit's weighted residuals."""

    def link(self, outputs: np.ndarray) -> np.ndarray:
        """From a network's outputs to its estimates of the targets: the inverse link."""

    def working_weights(self, residuals: np.ndarray, samples: "Samples") -> np.ndarray:
        """Row weights under which least squares mimics the loss near a fit."""

    def curvature_bound(self, estimates: np.ndarray) -> np.ndarray | float:
        """Working weights so large that a Newton step errs on the short side."""

    def work(self, n_rows: int, n_terms: int, n_outputs: int) -> float:
        """The nominal cost of the compiled value."""

    def weight_count(self, n_inputs: int, n_outputs: int) -> float:
        """How much an output weight counts in its prior."""

    def multiple(self, n_outputs: int) -> int:
        """The value over the sum of the row losses."""

    def output_scale(self, network: Network, samples: "Samples") -> float:
        """The factor on a fitted network's outputs before they are judged or delivered."""

    def row_losses(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """What validation averages."""

    def error(self, mean_loss: float, scale: np.ndarray | float) -> float:
        """A mean row loss as users read it, for targets that were divided by `scale`."""

    def report(
        self, stage: str, outputs: np.ndarray, rows: "Samples", scale: np.ndarray, names: list[str]
    ) -> dict[str, float]:
        """Columns of the front's table. `names` are those of the targets' own errors."""
