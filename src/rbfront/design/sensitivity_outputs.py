"""The outputs that a study of sensitivity watches, and draws of the model's errors in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from rbfront.data.cells import category_name
from rbfront.data.matching import Key, position
from rbfront.design.sensitivity_inputs import Marginal, raw_at
from rbfront.model.intervals import FieldCalibration
from rbfront.model.model import Model
from rbfront.model.uncertainty import spread_of
from rbfront.network import Predictor
from rbfront.network.features import encode
from rbfront.network.predictor import row_chunks

_ANCHORS = 256
_RANK = 1e-8  # An eigenvalue under this share of the largest is rounding.


@dataclass(frozen=True, eq=False)
class Watched:
    """Mixtures of the network's outputs, whose variances add up to the one that is studied."""

    model: Model
    network: Predictor  # For a whole field, that of its coefficients
    mixing: np.ndarray  # (mixtures, outputs), of standardised outputs
    origin: float = 0.0  # One target is origin + unit * its mixture.
    unit: float = 1.0

    @classmethod
    def of(cls, model: Model, target: Key | None) -> "Watched":
        """Targets and quantities count alike, as their units differ. Points count by variance."""
        network, basis = model.network, model.network.basis
        if target is None and basis:
            cells = basis.modes * network.scale[:, None] / basis.scale
            return cls(model, network.before_basis, np.linalg.qr(cells.T).R)
        if target is None:
            return cls(model, network, np.eye(network.n_targets))
        k = output_position(model, target)
        if basis:
            model, k = model.narrowed(k), 0
        origins, units = _standardising(network := model.network)
        return cls(model, network, np.eye(network.n_targets)[[k]], origins[k], units[k])

    @property
    def has_errors(self) -> bool:
        """Only a validated regressor knows its own."""
        return isinstance(self.model.member.calibration, tuple)

    def values(self, raw: np.ndarray) -> np.ndarray:
        """(mixtures, rows)."""
        origins, units = _standardising(self.network)
        return self.mixing @ ((self.network.predict(raw).reshape(len(raw), -1) - origins) / units).T

    def errors(self, raw: np.ndarray) -> np.ndarray:
        """(mixtures, rows): the likely distance from the true function, without noise."""
        network, posterior = self.network, self.model.front.posterior
        calibrations = self.model.member.calibration
        assert isinstance(calibrations, tuple) and posterior
        if network.basis or not isinstance(field := calibrations[0], FieldCalibration):
            std = spread_of(network, calibrations, posterior, raw, include_noise=False).std
            return np.sqrt(self.mixing**2 @ (std / network.target_scale).T ** 2)
        places = posterior.kernel.places(encode(network.features, raw))
        level = field.log_level(places, np.full((1, len(raw)), field.center))
        variances, _ = field.variances(posterior.variance(places), level)
        inside = np.linalg.norm(field.root / network.scale @ self.mixing.T, axis=0)
        outside = np.linalg.norm(field.outside) / np.sqrt(len(inside))  # Shared out evenly
        return np.hypot(inside, outside)[:, None] / field.size * np.sqrt(variances)

    def error_shapes(
        self, marginals: Sequence[Marginal], raw: np.ndarray, n_draws: int
    ) -> np.ndarray:
        """(draws, rows): functions with the posterior's correlations, and a mean square of 1.

        Each is drawn at a few random anchors, and continued to the rows by its conditional mean.
        """
        network, posterior = self.network, self.model.front.posterior
        assert posterior
        kernel, points, root = posterior.kernel, posterior.points, posterior.root
        rng = np.random.default_rng(0)
        anchors = raw_at(marginals, rng.random((_ANCHORS, len(marginals))))
        places = kernel.places(encode(network.features, anchors))
        known = solve_triangular(root, kernel.between(points, places), lower=True)
        variances, axes = np.linalg.eigh(kernel.between(places, places) - known.T @ known)
        kept = variances > _RANK * abs(variances).max()
        draws = rng.normal(size=(kept.sum(), n_draws))
        weights = axes[:, kept] / np.sqrt(variances[kept]) @ draws
        weights = np.vstack([weights, -solve_triangular(root.T, known @ weights)])
        centers, shapes = np.hstack([places, points]), np.empty((n_draws, len(raw)))
        for rows in row_chunks(len(raw), 1024):
            own = kernel.places(encode(network.features, raw[rows]))
            shapes[:, rows] = weights.T @ kernel.between(centers, own)
        shapes /= np.sqrt(np.mean(shapes**2, axis=0)) + 1e-300
        return shapes


def _standardising(network: Predictor) -> tuple[np.ndarray, np.ndarray]:
    """Each output's origin and unit. Probabilities stay as they are."""
    if network.softmax:
        return np.zeros(network.n_targets), np.ones(network.n_targets)
    return network.basis.mean if network.basis else network.offset, network.target_scale


def output_names(model: Model) -> tuple[str, ...]:
    if model.classes is None:
        return model.targets
    return tuple(map(category_name, pd.Series(model.classes)))


def output_position(model: Model, target: Key) -> int:
    """A class goes by its label alone, which may itself be a number."""
    if model.classes is None:
        return position(target, model.targets, "target")
    return position(category_name(target), output_names(model), "label")
