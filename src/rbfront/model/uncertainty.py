"""The likely errors of a network's predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbfront.model.intervals import Calibration, FieldCalibration, multiple_at, normal_width
from rbfront.model.posterior import Posterior
from rbfront.network import Predictor
from rbfront.network.features import encode
from rbfront.network.fences import fenced
from rbfront.network.predictor import row_chunks

_MOST_CELLS = 200_000


class Spread(NamedTuple):
    """(rows, targets) in the targets' units, and the multiples that make intervals of them."""

    std: np.ndarray
    below: Sequence[np.ndarray]
    above: Sequence[np.ndarray]
    normal_share: np.ndarray | float = 0.0  # The multiples tell little of an error without noise.

    def reaches(self, coverage: float) -> list[np.ndarray]:
        """How far the interval reaches below the prediction, and above it."""
        sides = np.array([[multiple_at(coverage, m) for m in s] for s in (self.below, self.above)])
        return [self.std * (m + self.normal_share * (normal_width(coverage) - m)) for m in sides]


def spread_of(
    network: Predictor,
    calibrations: Sequence[Calibration],
    posterior: Posterior,
    raw: np.ndarray,
    include_noise: bool,
) -> Spread:
    if isinstance(calibrations[0], FieldCalibration):
        return _spread_of_field(network, calibrations[0], posterior, raw, include_noise)
    std, normal_share = np.zeros((2, len(raw), len(calibrations)))
    coordinates = network.core.coordinates
    for rows in row_chunks(len(raw), 1024):
        places = _places(network, posterior, raw[rows])
        shared, predicted = posterior.variance(places), network.predict(raw[rows])
        outputs = (predicted.reshape(len(shared), -1) - network.offset) / network.scale
        sums = coordinates.sums_for(outputs.T)
        for o, calibration in enumerate(calibrations):
            v = shared if (own := posterior.of_target(o)) is posterior else own.variance(places)
            function, noise = calibration.variances(v, calibration.log_level(places, sums[o]))
            std[rows, o] = np.sqrt(function + noise * include_noise)
            if not include_noise and calibration.noise:
                normal_share[rows, o] = noise / (function + noise)
            if coordinates.unwarps:
                # A guess that sinks to an exponential's flat end is no more certain for that.
                doubt, slope = np.sqrt(calibration.untested(v)), coordinates.unwarps[o].slope
                likelier = sums[o] + (calibration.center - sums[o]).clip(-doubt, doubt)
                std[rows, o] *= np.maximum(abs(slope(sums[o])), abs(slope(likelier)))
    below, above = zip(*((c.below, c.above) for c in calibrations), strict=True)
    return Spread(std * abs(network.scale), below, above, normal_share)


def _spread_of_field(
    network: Predictor,
    calibration: FieldCalibration,
    posterior: Posterior,
    raw: np.ndarray,
    include_noise: bool,
) -> Spread:
    assert network.basis
    std, normal_share = np.zeros((2, len(raw), network.n_targets))
    for rows in row_chunks(len(raw), min(1024, 1 + _MOST_CELLS // network.n_targets)):
        places = _places(network, posterior, raw[rows])
        sums = (network.predict(raw[rows]).reshape(std[rows].shape) / network.basis.scale).T
        level = calibration.log_level(places, sums)
        function, noise = calibration.variances(posterior.variance(places), level)
        std[rows] = np.sqrt(function + noise * include_noise).T
        if not include_noise and calibration.noise:
            normal_share[rows] = (noise / (function + noise)).T
    std *= calibration.multiples(network.basis)
    return Spread(std, [calibration.below], [calibration.above], normal_share)


def _places(network: Predictor, posterior: Posterior, raw: np.ndarray) -> np.ndarray:
    return posterior.kernel.places(encode(network.features, fenced(raw, network.fences)))
