"""The marginal likelihood of one target's values and derivatives, for the dense network's descent.

Each column's derivatives have a noise of their own. Bends act on derivatives by the chain rule.
"""

import math
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular

from rbfront.training.knowledge.covariance import JointCovariance, KnownSlopes
from rbfront.tuning.dense.bending import Bender, Bent
from rbfront.tuning.dense.likelihood import ROUNDING, Covariance, Likelihood, Values
from rbfront.tuning.samples import Samples


class JointLikelihood(Likelihood):
    def __init__(
        self,
        samples: Samples,
        n_runs: int,
        free_targets: np.ndarray,
        slopes: KnownSlopes,
        read: np.ndarray,
    ) -> None:
        """Of the first runs, and `slopes` at those. Only the inputs that are `read` count."""
        super().__init__(samples, np.arange(n_runs)[None], free_targets, read)
        slopes = slopes._replace(directions=slopes.directions[:, read])
        self.slopes, self.owners = slopes, np.append(np.arange(n_runs), slopes.runs)
        # Inputs that share a column are never bent, so any of them will do.
        self.axes = abs(slopes.directions).argmax(axis=1)


class JointEvaluation:
    """What `Evaluation` is to values alone."""

    noise = 0.0  # Runs that come with derivatives are nearly exact, so no descent is hurried.

    def __init__(self, likelihood: JointLikelihood, values: Values) -> None:
        self.likelihood, self.values, self.covariance = likelihood, values, Covariance.of(values)
        slopes, places, targets = likelihood.slopes, likelihood.inputs, likelihood.targets[0]
        self.bent_inputs: Bent | None = None
        self.bent_targets: Bent | None = None
        logs, jacobian = np.zeros(len(slopes.runs)), 0.0
        if "bends" in values:
            self.bent_inputs = likelihood.input_bender.apply(values["bends"].T)
            own, by_bend = _log_slopes(likelihood.input_bender, self.bent_inputs)
            places, at = self.bent_inputs.values, (likelihood.axes, slopes.runs)
            logs, self._logs_by_bend = -own[at], -by_bend[at]
        if "target_bends" in values:
            self.bent_targets = likelihood.target_bender.apply(values["target_bends"].T)
            jacobian, self._by_jacobian = likelihood.target_bender.log_jacobian(self.bent_targets)
            own, by_bend = _log_slopes(likelihood.target_bender, self.bent_targets)
            targets, logs = self.bent_targets.values[0], logs + own[0, slopes.runs]
            self._logs_by_target_bend = by_bend[0, slopes.runs]
        self._observed = np.append(targets, slopes.values * np.exp(logs))
        self._joint = JointCovariance(
            places.T, slopes, self.covariance, likelihood.samples.trend != "none"
        )
        of_slopes = np.exp(values["slope_noise"][0, slopes.columns])
        self._noise = np.append(np.full(len(targets), self.covariance.noise), of_slopes)
        self._noise /= likelihood.weights[0, likelihood.owners]
        matrix, count = self._joint.matrix(), len(self._noise)
        self._rounding = ROUNDING * math.sqrt(count)
        matrix.flat[:: count + 1] += self._noise + self._rounding * matrix.diagonal()
        self._root, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        self.value = math.inf
        if not failed:
            self._weights = cho_solve((self._root, True), self._observed, check_finite=False)
            self._variance = abs(self._weights @ self._observed) / count + 1e-14
            log_determinant = 2 * np.log(self._root.diagonal()).sum()
            self.value = count * math.log(self._variance) + log_determinant
            self.value -= 2 * (jacobian + logs.sum())

    def sums(self, warped: np.ndarray) -> np.ndarray:
        """The most probable bent target, at (inputs, points)."""
        return self._joint.mean(self._weights, warped.T)[None]

    def slopes(self) -> np.ndarray:
        return self._joint.gradient(self._weights).T

    def left_out(self) -> np.ndarray:
        """Each value's residual when its run is left out, with that run's derivatives."""
        owners, inverse = self.likelihood.owners, self._inverse
        together = (np.flatnonzero(owners == run) for run in self.likelihood.rows[0])
        found = [np.linalg.solve(inverse[own][:, own], self._weights[own])[0] for own in together]
        return np.array([found])

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the average information, by the entries of the values in their order."""
        joint, likelihood, n = self._joint, self.likelihood, self.likelihood.rows.size
        deviation, count = math.sqrt(self._variance), len(self._noise)
        weights, observed = self._weights / deviation, self._observed / deviation
        excess = self._inverse - np.outer(weights, weights)
        by_noise = excess.diagonal() * self._noise
        excess.flat[:: count + 1] *= 1 + self._rounding
        by_places, by_A, by_roughness, by_trend = joint.traces(excess)
        sources = np.append(np.full(n, -1), likelihood.slopes.columns)
        sources = sources == np.arange(-1, self.values["slope_noise"].size)[:, None]
        noises = sources @ by_noise, sources * (self._noise * weights)
        # For each group, the gradient, and how the misfit (matrix @ weights - observed) changes
        parts = {
            "noise": [part[:1] for part in noises],
            "slope_noise": [part[1:] for part in noises],
            "roughness": [by_roughness, joint.roughened(weights)],
            "trend": [by_trend, joint.tilted(weights)],
        }
        for name, (dw, dA) in self._moves().items():
            gradient = (dw * by_places).sum(axis=(1, 2)) + (dA * by_A).sum(axis=(1, 2))
            parts[name] = [gradient, joint.moved(weights, dw, dA)]
        if self.bent_inputs:
            by_bend = self._logs_by_bend * (
                likelihood.axes == np.arange(len(likelihood.read))[:, None]
            )
            parts["bends"][0] += 2 * by_bend @ ((weights * observed)[n:] - 1)
            parts["bends"][1][:, n:] -= by_bend * observed[n:]
        if self.bent_targets:
            by_bend = self._logs_by_target_bend
            change = np.append(self.bent_targets.by_bend / deviation, by_bend * observed[n:])
            gradient = 2 * (change @ weights - self._by_jacobian - by_bend.sum())
            parts["target_bends"] = [gradient, -math.sqrt(2) * change]
        vectors = np.vstack([*(parts[name][1] for name in self.values), observed])
        whitened = solve_triangular(self._root, vectors.T, lower=True, check_finite=False)
        products = whitened.T @ whitened
        # The variance follows the other parameters, which takes its direction out of theirs.
        shared = np.outer(products[-1, :-1], products[-1, :-1]) / max(products[-1, -1], count)
        gradient = np.concatenate([parts[name][0] for name in self.values], axis=None)
        return gradient, products[:-1, :-1] - shared

    def _moves(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """How the places and A = metric' metric change with each parameter that moves them."""
        metric, (d, n) = self.covariance.metric, self.likelihood.inputs.shape
        axes = np.eye(d)
        changes = {
            "scale": 2 * (metric.T @ metric)[None],
            "relevance": 2 * metric[:d, :, None] * metric[:d, None],
        }
        if "map" in self.values:
            half = np.einsum("ki,rj->rkij", axes, metric[d:]).reshape(-1, d, d)
            changes["map"] = math.exp(self.values["scale"][0, 0]) * (half + half.mT)
        moves = {name: (np.zeros((1, n, d)), dA) for name, dA in changes.items()}
        if self.bent_inputs:
            by_bend = self.bent_inputs.by_bend[:, :, None] * axes[:, None]
            moves["bends"] = by_bend, np.zeros((1, d, d))
        return moves

    @cached_property
    def _inverse(self) -> np.ndarray:
        lower = lapack.dpotri(self._root, lower=True)[0]
        inverse = lower + lower.T
        inverse.flat[:: len(inverse) + 1] /= 2
        return inverse


def _log_slopes(bender: Bender, bent: Bent) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of a bend's slope at each sample, and its derivative by the bend."""
    growth, spans = np.expm1(bent.bends), np.where(bender.bendable, bender.span, 1)
    raised = bender.positions * np.exp(bent.bends)
    x = 1 - bender.positions + raised
    logs = np.log(growth / (bent.bends * bent.deviation * spans * x))
    by_bend = 1 + 1 / growth - 1 / bent.bends - bent.stretch - raised / x
    return logs * bender.bendable, by_bend * bent.by_bend.any(axis=1, keepdims=True)
