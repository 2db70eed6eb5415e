"""Operators that add the most useful units to a fit, or remove the least useful."""

import numpy as np
from scipy.linalg.lapack import dpotri, dtrtri

from rbfront.network import Network
from rbfront.network.units import activations
from rbfront.tuning.fit import Fit

_CANDIDATES, _CANDIDATES_A_UNIT = 24, 4
_BROAD_SHARE, _NARROW_SHARE = 0.4, 0.12
_RADIUS_SPREAD = 0.55


def grow(fit: Fit, count: int, rng: np.random.Generator) -> Network:
    """Add the best `count` of some candidates, drawn near rows whose residual is large."""
    misfit = np.cumsum((fit.residuals**2).sum(axis=0) + 1e-300)
    rows = np.searchsorted(
        misfit, rng.random(_CANDIDATES + _CANDIDATES_A_UNIT * count) * misfit[-1]
    )
    draw = _on_rows if fit.samples.loss.has_noise else _on_clumps
    return add_best(fit, *draw(fit, rows, rng), count)


def _on_rows(fit: Fit, rows: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Centres on the rows, and radii mostly like the present units'."""
    count, (d, n) = len(rows), fit.inputs.shape
    log_radii = np.full((count, fit.n_radii), 0.5 * np.log(d))
    if fit.n_units:
        like = fit.log_radii[rng.integers(fit.n_units, size=count)]
        mixed = (like + fit.log_radii.mean(axis=0)) / 2
        log_radii = np.where(rng.random((count, 1)) < _BROAD_SHARE, log_radii, mixed)
    log_radii += rng.normal(-0.1, _RADIUS_SPREAD, size=(count, 1))
    # Some span only a few rows, to find detail that broad units cannot see.
    narrow = log_radii[: int(count * _NARROW_SHARE)]
    narrow -= rng.random((len(narrow), 1)) * np.log(n / 4 + 1) / d
    return fit.inputs[:, rows].T, np.exp(log_radii.clip(-20, 20))


def _on_clumps(
    fit: Fit, rows: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Local units, shifted to the mean of the nearby rows that are misclassified the same way.

    Classes come in clumps. Broad candidates would promise more at first, and then stall the growth.
    """
    inputs, d = fit.inputs, len(fit.inputs)
    # With few inputs, a clump can be a far smaller part of each one's range.
    narrowest = -1 - np.log(fit.n_units + 1) / d**2
    # A rare class may fill as small a part of the space as it does of the rows.
    narrowest = min(narrowest, np.log(fit.samples.rarest_share) / min(d, 3))
    radii = np.sqrt(d) * np.exp(rng.uniform(narrowest, 0, size=(len(rows), 1)))
    alike = np.maximum(fit.residuals[:, rows].T @ fit.residuals, 0)
    centers = inputs[:, rows].T
    for _ in range(2):
        shares = alike * activations(inputs, centers, radii / 1.5) + 1e-100
        centers = shares @ inputs.T / shares.sum(axis=1, keepdims=True)
    return centers, np.repeat(radii, fit.n_radii, axis=1)


def add_best(fit: Fit, centers: np.ndarray, radii: np.ndarray, count: int) -> Network:
    """Add `count` of the candidate units, one by one, each with the largest exact gain.

    This is orthogonal least squares (Chen, Cowan and Grant, 1991) with the fit's ridge. The new
    units have zero weight, so the network's outputs are the fit's.
    """
    m, samples = fit.n_units, fit.samples
    phi = activations(fit.inputs, centers, radii, samples.sqrt_weights, fit.roughness)
    weighted = fit.working_basis(phi, power=2)
    reach, overlap = phi @ fit.residuals.T, fit.basis @ weighted.T
    if len(overlap):
        overlap = np.tril(dtrtri(fit.factor(), lower=True)[0]) @ overlap
    norms = np.vecdot(weighted, phi)
    floor = (fit.ridge[0] if m else 0.0) + 1e-12 * (norms + 1)
    novelty = np.maximum(norms - (overlap**2).sum(axis=0), 0)
    chosen: list[int] = []
    while True:
        gains = (reach**2).sum(axis=1) / (novelty + floor)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        if len(chosen) == count:
            break
        length, bound = np.sqrt(novelty[best] + floor[best]), np.sqrt(novelty)
        shared = (weighted @ phi[best] - overlap[:, best] @ overlap) / length
        shared = shared.clip(-bound, bound)  # Rounding could break Cauchy-Schwarz.
        reach -= np.outer(shared, reach[best] / length)
        novelty = np.maximum(novelty - shared**2, 0)
        overlap = np.vstack([overlap, shared])
    return Network(
        np.vstack([fit.centers, centers[chosen]]),
        np.vstack([np.exp(fit.log_radii), radii[chosen]]),
        np.vstack([fit.weights[:m], np.zeros((count, samples.n_outputs))]),
        fit.weights[m:],
        fit.roughness,
        fit.coordinates,
    )


def prune(fit: Fit, count: int, rng: np.random.Generator, temperature: float = 0.0) -> Network:
    """Remove `count` units, one by one, and let the other weights make up for them.

    Losing unit j costs |w_j|^2 / inv(G)_jj (Hassibi and Stork, 1993). The cheapest goes, after
    the costs' logarithms are blurred by `temperature`.
    """
    m = fit.n_units
    inverse = np.tril(dpotri(fit.factor(), lower=True)[0])
    inverse += np.tril(inverse, -1).T
    floors = 1e-15 * inverse.diagonal()[:m] + 1e-300
    weights, kept = fit.weights.copy(), np.ones(m, dtype=bool)
    for _ in range(count):
        variances = np.maximum(inverse.diagonal()[:m], floors)
        costs = np.log((weights[:m] ** 2).sum(axis=1) + 1e-300) - np.log(variances)
        j = np.where(kept, costs - temperature * rng.gumbel(size=m), np.inf).argmin()
        shares = inverse[:, j] / variances[j]
        weights -= np.outer(shares, weights[j])
        inverse -= np.outer(shares, inverse[j])
        kept[j] = False
    units = fit.centers[kept], np.exp(fit.log_radii[kept]), weights[:m][kept]
    return Network(*units, weights[m:], fit.roughness, fit.coordinates)
