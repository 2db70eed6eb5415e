"""What an expert would write with SciPy: k-means centres, then Levenberg-Marquardt on all."""

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist

from benchmarks.papers import Measure
from rbfront.datasets import ReferenceProblem


def expert_error(problem: ReferenceProblem, measure: Measure, m: int, seed: int) -> float:
    """Return the training error of m spheres and a constant, fitted in standardised units."""
    X = (problem.X_train - problem.X_train.mean(axis=0)) / problem.X_train.std(axis=0)
    spread, (n, d) = problem.y_train.std(), X.shape
    y = (problem.y_train - problem.y_train.mean()) / spread

    def basis(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        centers, sharpness = point[: m * d].reshape(m, d), np.exp(-2 * point[m * d : m * d + m])
        exponents = cdist(X, centers, "sqeuclidean") * sharpness
        return np.column_stack([np.exp(-exponents), np.ones(n)]), exponents, sharpness

    def residuals(point: np.ndarray) -> np.ndarray:
        return basis(point)[0] @ point[-m - 1 :] - y

    def jacobian(point: np.ndarray) -> np.ndarray:
        columns, exponents, sharpness = basis(point)
        terms = 2 * columns[:, :m] * point[-m - 1 : -1]
        by_center = (terms * sharpness)[:, :, None] * (X[:, None] - point[: m * d].reshape(m, d))
        return np.hstack([by_center.reshape(n, -1), terms * exponents, columns])

    centers, _ = kmeans2(X, m, minit="++", seed=seed)
    radii = np.sqrt((np.sort(cdist(centers, centers), axis=1)[:, 1:3] ** 2).mean(axis=1))
    units = np.append(centers, np.log(radii))
    start = np.append(units, np.linalg.lstsq(basis(units)[0], y)[0])
    with np.errstate(over="ignore", invalid="ignore"):
        result = least_squares(residuals, start, jacobian, method="lm", max_nfev=200)
    return measure(problem.y_train, problem.y_train + spread * result.fun)
