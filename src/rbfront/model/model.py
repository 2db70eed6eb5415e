"""Everything that a fit leaves behind, and that a model file holds."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rbfront.data.columns import Column, has_unknown_category
from rbfront.data.quantities import span_of
from rbfront.model.ball_intervals import BallCalibration
from rbfront.model.findings import SetAside
from rbfront.model.front import Front, Member
from rbfront.model.intervals import FieldCalibration
from rbfront.model.support import Support, is_outside
from rbfront.model.uncertainty import Spread, spread_of
from rbfront.network import Predictor
from rbfront.network.basis import Basis


@dataclass(frozen=True, eq=False)
class Model:
    """Methods take raw numbers, as `columns.raw_rows` makes them, and use the chosen size."""

    columns: tuple[Column, ...]
    targets: tuple[str, ...]
    front: Front
    support: Support
    classes: np.ndarray | None = None  # A classifier's labels, in the order of its outputs
    named: bool = False  # Whether the caller named the columns; if not, they are x0, x1, ...
    flat: bool = True  # Whether the caller's target was one-dimensional
    settings: dict[str, Any] = field(default_factory=dict)  # The estimator's parameters, as JSON
    history: tuple[dict[str, float], ...] = ()
    forecasting: object = None  # A forecaster's own state, which only `forecast` reads
    cut_short: bool = False  # Whether a time cap or Ctrl-C ended the search
    set_aside: tuple[SetAside, ...] = ()
    beats_guessing: bool = True  # False if validation shows that no size does

    def __post_init__(self) -> None:
        # What an ignored column held in training, or holds later, makes no row unusual.
        read = {k for k, column in enumerate(self.columns) if column.kind != "ignored"}
        complete = tuple(k for k in self.support.complete if k in read)
        if complete != self.support.complete:
            object.__setattr__(self, "support", replace(self.support, complete=complete))

    @property
    def member(self) -> Member:
        return self.front.with_units(self.front.chosen)

    @property
    def network(self) -> Predictor:
        return self.member.network

    @property
    def judged(self) -> tuple[str, ...]:
        """What the front has an error for: each target, or a field as a whole."""
        return (span_of(self.targets),) if self.network.basis else self.targets

    @property
    def has_own_units(self) -> bool:
        """Whether the front's main errors are in the targets' units, and not in deviations."""
        basis = self.network.basis
        return bool(basis.scale.min() == basis.scale.max()) if basis else len(self.targets) == 1

    @property
    def search_name(self) -> str:
        search = self.settings.get("search", "")
        return search["name"] if isinstance(search, dict) else search

    def with_units(self, n_units: int) -> "Model":
        return replace(self, front=replace(self.front, chosen=n_units))

    def narrowed(self, k: int) -> "Model":
        """A field's chosen network for its `k`-th target alone, which spares computing the rest."""
        member, network, own = self.member, self.network, slice(k, k + 1)
        basis = network.basis
        assert basis
        basis = Basis(basis.mean[own], basis.modes[:, own], basis.scale[own])
        member = replace(member, network=replace(network, basis=basis, bounds=network.bounds[own]))
        if isinstance(member.calibration, tuple):
            (whole,) = member.calibration
            assert isinstance(whole, FieldCalibration)
            member = replace(member, calibration=(replace(whole, outside=whole.outside[own]),))
        return replace(
            self, targets=self.targets[own], front=replace(self.front, members=(member,))
        )

    def predict(self, raw: np.ndarray, n_threads: int = 1) -> np.ndarray:
        """Labels, or values in the shape of the caller's target."""
        outputs = self.network.predict(raw, n_threads)
        if self.classes is not None:
            return self.classes[outputs.argmax(axis=1)]
        return self._shaped(outputs)

    def std(self, raw: np.ndarray, include_noise: bool = True) -> np.ndarray:
        return self._shaped(self._spread(raw, include_noise).std)

    def interval(
        self, raw: np.ndarray, coverage: float, include_noise: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        below, above = self._spread(raw, include_noise).reaches(coverage)
        predicted = self.predict(raw).reshape(below.shape)
        lower, upper = map(self.network.bounded, (predicted - below, predicted + above))
        return self._shaped(lower), self._shaped(upper)

    def is_extrapolating(self, raw: np.ndarray) -> np.ndarray:
        return is_outside(self.support.novelty(raw)) | has_unknown_category(self.columns, raw)

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(len(values) if self.flat else (len(values), len(self.targets)))

    def _spread(self, raw: np.ndarray, include_noise: bool) -> Spread:
        if self.classes is not None:
            raise ValueError("Intervals are for regression. A classifier gives probabilities.")
        if (calibration := self.member.calibration) is None:
            raise ValueError(
                "Intervals are calibrated on validation residuals, and this network has none. "
                "Fit with a cv, such as cv=5."
            )
        if not isinstance(calibration, BallCalibration):
            assert self.front.posterior
            return spread_of(self.network, calibration, self.front.posterior, raw, include_noise)
        if not include_noise:
            raise ValueError(
                "This model was saved by rbfront 0.1, which did not tell noise from other errors. "
                "Fit it again."
            )
        multiples = list(calibration.multiples.T)
        return Spread(calibration.std(self.support.novelty(raw)), multiples, multiples)
