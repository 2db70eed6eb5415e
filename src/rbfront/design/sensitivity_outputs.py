"""The outputs that a study of sensitivity watches, and draws of the model's errors in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from rbfront.data.cells import category_name
from rbfront.data.matching import Key, position
from rbfront.design.sensitivity_inputs import Marginal, raw_at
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
    network: Predictor  # For a field, that of its coefficients
    mixing: np.ndarray  # (mixtures, outputs), of standardised outputs
    origin: float = 0.0  # One target is origin + unit * its mixture.
    unit: float = 1.0

    @classmethod
    def of(cls, model: Model, target: Key | None) -> "Watched":
        """Targets count alike, as their units differ. A field's points count by their variance."""
        network, basis = model.network, model.network.basis
        k = None if target is None else output_position(model, target)
        if basis is None:
            mixing = np.eye(len(network.scale))
            if k is None:
                return cls(model, network, mixing)
            ends = (0.0, 1.0) if network.softmax else (network.offset[k], network.scale[k])
            return cls(model, network, mixing[[k]], *ends)
        network = network.before_basis
        modes = basis.modes if k is None else basis.modes[:, [k]]
        scaled = modes * network.scale[:, None]
        unit = float(abs(scaled).max()) or 1.0
        if k is not None:
            origin = float(basis.mean[k] + network.offset @ modes[:, 0])
            return cls(model, network, scaled.T / unit, origin, unit)
        return cls(model, network, np.linalg.qr(scaled.T / unit).R)

    @property
    def has_errors(self) -> bool:
        """Only a validated regressor knows its own."""
        return isinstance(self.model.member.calibration, tuple)

    def values(self, raw: np.ndarray) -> np.ndarray:
        """(mixtures, rows)."""
        outputs = self.network.predict(raw).reshape(len(raw), -1)
        if not self.network.softmax:
            outputs = (outputs - self.network.offset) / self.network.scale
        return self.mixing @ outputs.T

    def errors(self, raw: np.ndarray) -> np.ndarray:
        """(mixtures, rows): the likely distance from the true function, without noise."""
        calibration, posterior = self.model.member.calibration, self.model.front.posterior
        assert isinstance(calibration, tuple) and posterior
        std = spread_of(self.network, calibration, posterior, raw, include_noise=False).std
        return np.sqrt(self.mixing**2 @ (std / self.network.scale).T ** 2)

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


def output_names(model: Model) -> tuple[str, ...]:
    if model.classes is None:
        return model.targets
    return tuple(map(category_name, pd.Series(model.classes)))


def output_position(model: Model, target: Key) -> int:
    """A class goes by its label alone, which may itself be a number."""
    if model.classes is None:
        return position(target, model.targets, "target")
    return position(category_name(target), output_names(model), "label")
