"""Problems with known optima: BBOB, and the customary constrained designs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

RUNS_AN_INPUT, SMALLEST_GAP = 15, 1e-3


@dataclass(frozen=True)
class Problem:
    """`function(x)` is a value, or a value and its constraints, which hold at 0 or less."""

    function: Callable[[np.ndarray], Any]
    bounds: list[tuple[float, float]]
    optimum: float
    unit: float = 1.0  # Of the gap

    @property
    def budget(self) -> int:
        return RUNS_AN_INPUT * len(self.bounds)

    def gap(self, optimiser: Callable[..., Any], seed: int) -> float:
        """How far the best feasible run within the budget is from the optimum."""
        values = []

        def recorded(x: np.ndarray) -> Any:
            outcome = self.function(np.asarray(x, dtype=float))
            value, limits = outcome if isinstance(outcome, tuple) else (outcome, [0.0])
            values.append(value if np.max(limits) <= 0 else np.inf)
            return outcome

        optimiser(recorded, self.bounds, self.budget, seed)
        return max((min(values[: self.budget]) - self.optimum) / self.unit, SMALLEST_GAP)


def bbob(number: int, n_inputs: int, instance: int) -> Problem:
    import ioh

    function = ioh.get_problem(number, instance, n_inputs)
    return Problem(function, [(-5.0, 5.0)] * n_inputs, function.optimum.y)


def truss(x: np.ndarray) -> tuple[float, list[float]]:
    """The volume of three bars, whose stresses are limited."""
    outer, middle = x
    stiffness = np.sqrt(2) * outer**2 + 2 * outer * middle
    stresses = np.sqrt(2) * outer + middle, middle, stiffness / (outer + np.sqrt(2) * middle)
    return 100 * (np.sqrt(8) * outer + middle), [stress / stiffness - 1 for stress in stresses]


def spring(x: np.ndarray) -> tuple[float, list[float]]:
    """A coil spring's weight, with limits on deflection, shear, surge and diameter."""
    wire, coil, turns = x
    shear = (4 * coil**2 - wire * coil) / (12566 * (coil * wire**3 - wire**4))
    return (turns + 2) * coil * wire**2, [
        1 - coil**3 * turns / (71785 * wire**4),
        shear + 1 / (5108 * wire**2) - 1,
        1 - 140.45 * wire / (coil**2 * turns),
        (wire + coil) / 1.5 - 1,
    ]


def pressure_vessel(x: np.ndarray) -> tuple[float, list[float]]:
    """The cost of a cylinder with round heads, which must be thick and large enough."""
    shell, head, radius, length = x
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    cost += shell**2 * (3.1661 * length + 19.84 * radius)
    volume = np.pi * radius**2 * (length + 4 / 3 * radius)
    return cost, [0.0193 * radius - shell, 0.00954 * radius - head, 1 - volume / 1_296_000]


def welded_beam(x: np.ndarray) -> tuple[float, list[float]]:
    """A welded cantilever's cost, with limits on shear, bending, shape, deflection and buckling."""
    weld, length, height, width = x
    load, reach, young, rigidity = 6000, 14, 30e6, 12e6
    direct = load / (np.sqrt(2) * weld * length)
    arm = np.hypot(length, weld + height) / 2
    inertia = np.sqrt(8) * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4)
    twist = load * (reach + length / 2) * arm / inertia
    shear = np.sqrt(direct**2 + direct * twist * length / arm + twist**2)
    buckling = 4.013 * young * height * width**3 / (6 * reach**2)
    buckling *= 1 - height / (2 * reach) * np.sqrt(young / (4 * rigidity))
    return 1.10471 * weld**2 * length + 0.04811 * height * width * (reach + length), [
        shear / 13_600 - 1,
        6 * load * reach / (width * height**2) / 30_000 - 1,
        weld - width,
        4 * load * reach**3 / (young * height**3 * width) / 0.25 - 1,
        1 - buckling / load,
    ]


def _in_percent(function: Callable[..., Any], optimum: float, *bounds: Any) -> Problem:
    return Problem(function, list(bounds), optimum, optimum / 100)


CONSTRAINED = {
    "truss": _in_percent(truss, 263.895843, (0.01, 1.0), (0.01, 1.0)),
    "spring": _in_percent(spring, 0.01266523, (0.05, 0.2), (0.25, 1.3), (2.0, 15.0)),
    "pressure_vessel": _in_percent(
        pressure_vessel, 5885.3328, *[(0.0625, 6.1875)] * 2, *[(10.0, 200.0)] * 2
    ),
    "welded_beam": _in_percent(
        welded_beam, 1.7248523, (0.1, 2.0), (0.1, 10.0), (0.1, 10.0), (0.1, 2.0)
    ),
}
