"""Simulators whose result is a curve or a field. Each maps (runs, inputs) to (runs, outputs)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.integrate import solve_ivp
from scipy.sparse.linalg import spsolve
from scipy.stats import qmc


class Simulator(NamedTuple):
    solve: Callable[[np.ndarray, int], np.ndarray]
    low: tuple[float, ...]
    high: tuple[float, ...]

    def runs(self, n_runs: int, n_outputs: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        design = qmc.LatinHypercube(len(self.low), seed=seed).random(n_runs)
        X = qmc.scale(design, self.low, self.high)
        return X, self.solve(X, n_outputs)


def _first_state(slopes: Callable, start: np.ndarray, end: float, n: int) -> np.ndarray:
    """Integrate all the runs at once, from (states, runs)."""
    solution = solve_ivp(
        lambda _, state: np.ravel(slopes(*state.reshape(start.shape))),
        (0, end),
        start.ravel(),
        "DOP853",
        np.linspace(0, end, n),
        rtol=1e-10,
        atol=1e-12,
    )
    return solution.y[: start.shape[1]]


def pendulum(X: np.ndarray, n: int) -> np.ndarray:
    """The angle of a damped pendulum over five seconds."""
    length, damping, angle, speed = X.T
    return _first_state(
        lambda a, w: (w, -damping * w - 9.81 / length * np.sin(a)), np.array([angle, speed]), 5, n
    )


def thermal_block(X: np.ndarray, n: int) -> np.ndarray:
    """The temperature of an evenly heated square with cold edges and four conductivities."""
    side = round(n**0.5)
    steps = sparse.eye(side + 1, side) - sparse.eye(side + 1, side, k=-1)
    differences = sparse.vstack(
        [sparse.kron(steps, sparse.eye(side)), sparse.kron(sparse.eye(side), steps)]
    ).tocsr()
    edges, nodes = np.arange(side + 1) >= (side + 1) / 2, np.arange(side) >= side / 2
    quarter = np.append(np.add.outer(2 * edges, nodes), np.add.outer(2 * nodes, edges))
    heat = np.full(side**2, (side + 1.0) ** -2)
    return np.array(
        [spsolve(differences.T @ sparse.diags(k[quarter]) @ differences, heat) for k in X]
    )


def burgers_front(X: np.ndarray, n: int) -> np.ndarray:
    """The travelling wave of Burgers' equation, between two speeds."""
    left, right, viscosity, time = X.T[:, :, None]
    ahead = np.linspace(0, 2, n) - 0.2 - (left + right) / 2 * time
    return (left + right) / 2 - (left - right) / 2 * np.tanh((left - right) * ahead / 4 / viscosity)


def epidemic(X: np.ndarray, n: int) -> np.ndarray:
    contact, recovery, seed = X.T
    return _first_state(
        lambda i, s: (contact * s * i - recovery * i, -contact * s * i),
        np.array([seed, 1 - seed]),
        100,
        n,
    )


def plume(X: np.ndarray, n: int) -> np.ndarray:
    mass, diffusivity, wind, decay, distance = X.T[:, :, None]
    t = np.linspace(0.05, 6, n)
    exponent = -((distance - wind * t) ** 2) / (4 * diffusivity * t) - decay * t
    return mass / np.sqrt(4 * np.pi * diffusivity * t) * np.exp(exponent)


def resonance(X: np.ndarray, n: int) -> np.ndarray:
    mass, stiffness, damping = X.T[:, :, None]
    w = np.linspace(0.1, 3, n)
    return -10 * np.log10((stiffness - mass * w**2) ** 2 + (damping * w) ** 2)


def flame(X: np.ndarray, n: int) -> np.ndarray:
    diffusivity, rate, start = X.T[:, :, None]
    ahead = np.linspace(0, 8, n) - start - 5 * np.sqrt(diffusivity * rate / 6)
    return (1 + np.exp(ahead * np.sqrt(rate / diffusivity / 6))) ** -2


REPORTED = {
    "pendulum": Simulator(pendulum, (0.8, 0.1, 0.3, -1.0), (1.6, 0.8, 1.5, 1.0)),
    "thermal_block": Simulator(thermal_block, (0.1,) * 4, (1.0,) * 4),
    "burgers_front": Simulator(burgers_front, (1.0, 0.0, 0.005, 0.3), (1.6, 0.4, 0.02, 1.4)),
}
# The defaults were settled on these.
DEVELOPMENT = {
    "epidemic": Simulator(epidemic, (0.25, 0.05, 1e-3), (0.6, 0.15, 1e-2)),
    "plume": Simulator(plume, (1.0, 0.05, 0.5, 0.0, 1.0), (3.0, 0.3, 1.5, 0.4, 2.5)),
    "resonance": Simulator(resonance, (0.7, 1.0, 0.1), (1.5, 3.0, 0.5)),
    "flame": Simulator(flame, (0.02, 5.0, 0.0), (0.08, 15.0, 3.0)),
}
