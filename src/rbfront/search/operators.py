"""The crossover and the eight mutations of González et al. (2003), Section IV.

A mutation takes a `Fit`, which is a network with its samples and best weights, and returns a new
network. Only its centres and radii count: whoever evaluates it solves the weights again.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rbfront.network import Network
from rbfront.tuning.fit import Fit
from rbfront.tuning.relevance import error_reduction_ratios, singular_values

Mutation = Callable[[Fit, np.random.Generator], Network]

SMALLEST_RADIUS = 1e-3  # U in Eq. 29, in standard deviations of the inputs
_NEIGHBORS = 2
_MOST_LLOYD_STEPS = 10


def crossover(first: Network, second: Network, rng: np.random.Generator) -> tuple[Network, Network]:
    """Section IV-A: swap random units of `first`, each for the nearest one left in `second`.

    The number swapped is uniform, from one to half of the smaller parent's units.
    """
    most = max(min(first.n_units, second.n_units) // 2, 1)
    given = rng.permutation(first.n_units)[: 1 + rng.integers(most)]
    distances = _squared_distances(first.centers[given], second.centers)
    taken = np.empty_like(given)
    for k, row in enumerate(distances):
        taken[k] = row.argmin()
        distances[:, taken[k]] = np.inf
    return _graft(first, given, second, taken), _graft(second, taken, first, given)


def svdp(fit: Fit, rng: np.random.Generator) -> Network:
    """SVD-based pruning: remove a unit, drawn by Eq. 18."""
    return _without(fit.network(), _draw_irrelevant(singular_values(fit), rng))


def olsp(fit: Fit, rng: np.random.Generator) -> Network:
    """OLS-based pruning: remove a unit, drawn by Eq. 19."""
    return _without(fit.network(), _draw_irrelevant(error_reduction_ratios(fit), rng))


def split(fit: Fit, rng: np.random.Generator) -> Network:
    """Section IV-D: draw a unit by its share of the error, and put two in its place.

    They sit at the 2-means of the samples nearest to it. A unit needs two distinct ones to split.
    """
    network, samples = fit.network(), fit.samples
    centers = network.centers
    nearest = (np.vecdot(centers, centers) / 2 - samples.inputs.T @ centers.T).argmin(axis=1)
    divisible = np.bincount(nearest, minlength=network.n_units) > 1
    j = draw((error_shares(fit) + 1e-300) * divisible, rng)
    points = samples.inputs[:, nearest == j].T
    if (points == points[:1]).all():
        return network
    rest = _without(network, j)
    centers = np.vstack([rest.centers, two_means(points, samples.weights[nearest == j], rng)])
    radii = np.broadcast_to(neighbor_radii(centers)[-2:], (2, network.radii.shape[1]))
    weights = np.vstack([rest.weights, network.weights[[j, j]] / 2])
    return Network(centers, np.vstack([rest.radii, radii]), weights, network.trend)


def lrm(fit: Fit, rng: np.random.Generator) -> Network:
    """Locally random mutation (Section IV-E): any unit, moved or resized within its radius."""
    return _alter(fit, int(rng.integers(fit.n_units)), None, rng)


def lsvdm(fit: Fit, rng: np.random.Generator) -> Network:
    """Local SVD-based mutation (Section IV-F): as `lrm`, with the unit drawn by Eq. 18."""
    return _alter(fit, _draw_irrelevant(singular_values(fit), rng), None, rng)


def lolsm(fit: Fit, rng: np.random.Generator) -> Network:
    """Local OLS-based mutation (Section IV-G): as `lrm`, with the unit drawn by Eq. 19."""
    return _alter(fit, _draw_irrelevant(error_reduction_ratios(fit), rng), None, rng)


def gsvdm(fit: Fit, rng: np.random.Generator) -> Network:
    """Global SVD-based mutation (Eq. 32 to 35): any unit, the further the less it matters."""
    return _alter_globally(fit, singular_values(fit), rng)


def golsm(fit: Fit, rng: np.random.Generator) -> Network:
    """Global OLS-based mutation (Eq. 36 and 37): as `gsvdm`, by error reduction ratios."""
    return _alter_globally(fit, error_reduction_ratios(fit), rng)


MUTATIONS: dict[str, Mutation] = {
    mutation.__name__: mutation for mutation in (svdp, olsp, split, lrm, lsvdm, lolsm, gsvdm, golsm)
}
UNITS_ADDED = {"svdp": -1, "olsp": -1, "split": 1}


def error_shares(fit: Fit) -> np.ndarray:
    """Eq. 20: each sample's absolute error, divided among the units as they are activated.

    e[j] = sum_k phi[j, k] / sum_i phi[i, k] * |F(x[k]) - y[k]|
    """
    phi = fit.basis[: fit.n_units]
    errors = np.abs(fit.residuals).sum(axis=0) * fit.samples.sqrt_weights
    return phi @ (errors / (phi.sum(axis=0) + 1e-200))


def two_means(points: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Lloyd's algorithm on (points, inputs), from a random point and one likely to be far off."""
    start = points[rng.integers(len(points))]
    other = points[draw(_squared_distances(start[None], points)[0], rng)]
    means, before = np.array([start, other]), None
    for _ in range(_MOST_LLOYD_STEPS):
        side = (points - (means[0] + means[1]) / 2) @ (means[1] - means[0]) > 0
        shares = np.array([~side, side]) * weights
        totals = shares.sum(axis=1, keepdims=True)
        if side.tobytes() == before or not totals.all():
            break
        means, before = shares @ points / totals, side.tobytes()
    return means


def neighbor_radii(centers: np.ndarray) -> np.ndarray:
    """(units, 1): the root mean square distance from each centre to its two nearest others.

    A unit with no other centre to go by gets the radius of standardised inputs, sqrt(inputs).
    """
    nearest = np.sort(_squared_distances(centers, centers), axis=1)[:, 1 : 1 + _NEIGHBORS]
    squares = nearest.sum(axis=1, keepdims=True) / max(nearest.shape[1], 1)
    return np.maximum(np.sqrt(np.where(squares > 0, squares, centers.shape[1])), SMALLEST_RADIUS)


def _alter_globally(fit: Fit, relevance: np.ndarray, rng: np.random.Generator) -> Network:
    """Eq. 33 and 36 are 0 / 0 when all units matter equally; then each changes locally."""
    j = int(rng.integers(fit.n_units))
    freedom = (relevance.max() - relevance[j]) / (np.ptp(relevance) or 1.0)
    return _alter(fit, j, freedom, rng)


def _alter(fit: Fit, j: int, freedom: float | None, rng: np.random.Generator) -> Network:
    """Change unit j's centre or its radius, by up to radius + freedom * Delta (Eq. 34).

    Drawing from the part of that range which the constraints allow is the same as drawing again
    until they hold. A `freedom` of None is a local change, which also obeys Eq. 21.
    """
    network, inputs = fit.network(), fit.samples.inputs
    centers, radii = network.centers.copy(), network.radii.copy()
    center, radius = network.centers[j], network.radii[j]
    low, high = inputs.min(axis=1), inputs.max(axis=1)
    reach = radius + (freedom or 0.0) * np.maximum(high - center, center - low).max()
    if rng.random() < 0.5:
        least, most = low - radius, high + radius  # Eq. 24 and 25
        start, stop = (center - reach).clip(least, most), (center + reach).clip(least, most)
        offset = start + rng.random(len(center)) * (stop - start) - center
        if freedom is None:
            offset /= max(float(np.linalg.norm(offset / radius)), 1.0)
        centers[j] = (center + offset).clip(least, most)
    else:
        gaps = np.maximum(low - center, center - high)  # Eq. 30 and 31
        gap = gaps.max() if len(radius) == 1 else gaps
        least = np.where(gap > SMALLEST_RADIUS, gap, -np.inf)
        start, stop = np.maximum(radius - reach, least), np.maximum(radius + reach, least)
        radii[j] = np.maximum(start + rng.random() * (stop - start), SMALLEST_RADIUS)  # Eq. 29
    return replace(network, centers=centers, radii=radii)


def _draw_irrelevant(relevance: np.ndarray, rng: np.random.Generator) -> int:
    """Eq. 18 and 19, normalised: p[j] is proportional to 1 - relevance[j] / sum(relevance)."""
    return draw(1 - relevance / (relevance.sum() or 1.0), rng)


def draw(odds: np.ndarray, rng: np.random.Generator) -> int:
    """An index, with a probability in proportion to its odds."""
    edges = odds.cumsum()
    return int(edges[:-1].searchsorted(rng.random() * edges[-1], "right"))


def _squared_distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    offsets = some[:, None] - others
    return np.vecdot(offsets, offsets)


def _without(network: Network, j: int) -> Network:
    kept = np.arange(network.n_units) != j
    return Network(network.centers[kept], network.radii[kept], network.weights[kept], network.trend)


def _graft(host: Network, places: np.ndarray, donor: Network, units: np.ndarray) -> Network:
    centers, radii, weights = host.centers.copy(), host.radii.copy(), host.weights.copy()
    centers[places] = donor.centers[units]
    radii[places] = donor.radii[units]
    weights[places] = donor.weights[units]
    return Network(centers, radii, weights, host.trend)
