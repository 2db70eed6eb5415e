"""How well the training rows pin a function down, from points that stand for them."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from rbfront.network.coordinates import Coordinates
from rbfront.network.units import activations
from rbfront.network.warps import Log

MOST_POINTS = 2000
_ROUNDING = 4e-15  # What Cholesky needs on the diagonal, over its size and the root of the points
_FARTHEST = 1e40  # Features are clipped here, so that a variance cannot overflow.


@dataclass(frozen=True, eq=False)
class Kernel:
    """profile(|matrix @ (u - u')|^2) + 1 + mean(u * u'), where u = (warped - center) / spread."""

    coordinates: Coordinates
    center: np.ndarray  # (read,)
    spread: np.ndarray  # (read,)
    roughness: float

    def places(self, inputs: np.ndarray) -> np.ndarray:
        """u as (read, rows), for (features, rows)."""
        stages, inputs = self.coordinates, inputs.clip(-_FARTHEST, _FARTHEST)
        warped = stages.warped(inputs)
        for w, k, bend in zip(warped, stages.read, stages.bends, strict=False):
            if isinstance(bend, Log):  # Under its floor it levels off, but the doubt must not.
                w += bend.gain * np.minimum((inputs[k] - bend.pole) / bend.reach / Log.FLOOR - 1, 0)
        return ((warped - self.center[:, None]) / self.spread[:, None]).clip(-_FARTHEST, _FARTHEST)

    def between(self, points: np.ndarray, places: np.ndarray) -> np.ndarray:
        """(points, rows) covariances."""
        covariances = points.T @ places / max(len(places), 1) + 1
        if not len(places):
            return covariances + 1
        centers, mapped = self.coordinates.mapped(points).T, self.coordinates.mapped(places)
        radii = np.ones((len(centers), 1))
        return covariances + activations(mapped, centers, radii, roughness=self.roughness)

    def variance(self, places: np.ndarray) -> np.ndarray:
        return 2 + (places**2).sum(axis=0) / max(len(places), 1)


def noisy_root(covariances: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The lower Cholesky factor of the covariances with this noise on their diagonal."""
    noisy = covariances.copy()
    noisy.flat[:: len(noisy) + 1] += noise + _ROUNDING * math.sqrt(len(noisy)) * noisy.diagonal()
    return np.linalg.cholesky(noisy)


@dataclass(frozen=True, eq=False)
class Posterior:
    """A Gaussian process that was observed at `points`, each of which stands for some rows.

    Its variance needs no targets, so one serves every network and target of a front.
    """

    kernel: Kernel
    points: np.ndarray  # (read, points), as places
    noise: np.ndarray  # (points,) variances
    # (targets, points), if targets had gaps: the share of a point's rows that knew each
    shares: np.ndarray | None = None

    def __reduce__(self) -> tuple[Any, ...]:  # Leave the square matrix behind.
        return Posterior, tuple(getattr(self, entry.name) for entry in fields(self))

    def of_target(self, k: int) -> "Posterior":
        """A target is not pinned down by the rows that lack it."""
        if self.shares is None or (self.shares[k] == 1).all():
            return self
        if k not in self._of_targets:
            seen = self.shares[k] > 0
            noise = self.noise[seen] / self.shares[k, seen]
            self._of_targets[k] = replace(
                self, points=self.points[:, seen], noise=noise, shares=None
            )
        return self._of_targets[k]

    @cached_property
    def _of_targets(self) -> dict[int, "Posterior"]:
        return {}

    @cached_property
    def root(self) -> np.ndarray:
        return noisy_root(self.kernel.between(self.points, self.points), self.noise)

    def variance(self, places: np.ndarray) -> np.ndarray:
        """k(u, u) - k(u, points) (K + noise)^-1 k(points, u)."""
        covariances, prior = self.kernel.between(self.points, places), self.kernel.variance(places)
        explained = solve_triangular(self.root, covariances, lower=True, check_finite=False)
        return np.maximum(prior - (explained**2).sum(axis=0), _ROUNDING * prior)
