"""How promising a point is: its expected improvement, times the chance that it is feasible."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import erfcx, log_ndtr

from rbfront.design.surrogate import Surrogate

Limit = tuple[Surrogate, float]  # A model, and the level that it should stay under
_CERTAIN, _HOPELESS = 25.0, -1e4  # In deviations. Past them, the exact forms lose their digits.
_LOG_ROOT_2PI = math.log(2 * math.pi) / 2


def log_improvement(z: Any) -> tuple[Any, Any]:
    """log E[max(z - N(0, 1), 0)], and its derivative."""
    near = np.minimum(np.maximum(z, _HOPELESS), _CERTAIN)
    ratio = _mills(near)
    rest = 1 + near * ratio
    value = np.log(rest) - near * near / 2 - _LOG_ROOT_2PI
    above, below = np.maximum(z, _CERTAIN), np.minimum(z, _HOPELESS)
    value += np.log(above / _CERTAIN) - (below * below - _HOPELESS**2) / 2
    return value, ratio / rest * (_CERTAIN / above) * (below / _HOPELESS)


def log_chance(z: Any) -> tuple[Any, Any]:
    """log P[N(0, 1) < z], and its derivative."""
    return log_ndtr(z), 1 / _mills(np.minimum(z, _CERTAIN))


def _mills(z: Any) -> Any:
    """The normal distribution over its density."""
    return math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2))


@dataclass(frozen=True)
class Promise:
    """As a logarithm. Until some run is feasible there is no `goal`, and only the limits count."""

    goal: Limit | None
    limits: list[Limit]

    def at(self, points: np.ndarray) -> np.ndarray:
        total = self._log_feasible(points)
        if self.goal:
            mean, deviation = self.goal[0].predict(points)
            total += log_improvement((self.goal[1] - mean) / deviation)[0] + np.log(deviation)
        return total

    def with_slope(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.0, np.zeros(len(point))
        for limit in self._all():
            mean, deviation, by_mean, by_deviation = limit[0].with_slopes(point)
            z = (limit[1] - mean) / deviation
            value, by_z = log_improvement(z) if limit is self.goal else log_chance(z)
            total, slope = total + value, slope - by_z / deviation * (by_mean + z * by_deviation)
            if limit is self.goal:
                total, slope = total + math.log(deviation), slope + by_deviation / deviation
        return total, slope

    def believing(self, points: np.ndarray) -> "Promise":
        """As if these had been run, with the results that the models predict."""
        if not len(points):
            return self
        goal = None
        if self.goal:
            model, best = self.goal
            feasible = self._log_feasible(points) > math.log(0.5)
            best = model.predict(points)[0].min(where=feasible, initial=best)
            goal = model.believing(points), best
        return Promise(goal, [(model.believing(points), level) for model, level in self.limits])

    def climbed(self, start: np.ndarray, box: Bounds, step: float) -> np.ndarray:
        """A peak near `start`. `step` is the scale on which to look."""

        def downhill(move: np.ndarray) -> tuple[float, np.ndarray]:
            value, slope = self.with_slope(start + step * move)
            return -value, -step * slope

        moves, options = _moves(start, box, step), {"maxfun": 25, "ftol": 1e-4}
        found = minimize(downhill, 0 * start, (), "L-BFGS-B", True, bounds=moves, options=options)
        return start + step * found.x

    def likeliest(self, start: np.ndarray, box: Bounds, step: float) -> np.ndarray:
        """The predicted optimum, whose peak of promise can be too sharp to be found by climbing."""
        if not self.goal:
            return start
        model, best = self.goal
        scale = np.sort(model.targets)[: len(start) + 1].max() - model.targets.min() + 1e-12

        def height(move: np.ndarray) -> tuple[float, np.ndarray]:
            mean, _, slope, _ = model.with_slopes(start + step * move)
            return (mean - best) / scale, slope * (step / scale)

        def room(move: np.ndarray, limit: Limit, slope: bool) -> Any:
            """Under a limit, after a margin of one deviation."""
            mean, deviation, by_mean, by_deviation = limit[0].with_slopes(start + step * move)
            return -step * (by_mean + by_deviation) if slope else limit[1] - mean - deviation

        constraints = [
            {
                "type": "ineq",
                "fun": lambda move, limit: room(move, limit, False),
                "jac": lambda move, limit: room(move, limit, True),
                "args": (limit,),
            }
            for limit in self.limits
        ]
        given = {"bounds": _moves(start, box, step), "options": {"maxiter": 30, "ftol": 1e-5}}
        found = minimize(height, 0 * start, (), "SLSQP", True, constraints=constraints, **given)
        return start + step * np.nan_to_num(found.x)

    def _all(self) -> list[Limit]:
        return [self.goal, *self.limits] if self.goal else self.limits

    def _log_feasible(self, points: np.ndarray) -> np.ndarray:
        total = np.zeros(len(points))
        for model, level in self.limits:
            mean, deviation = model.predict(points)
            total += log_ndtr((level - mean) / deviation)
        return total


def _moves(start: np.ndarray, box: Bounds, step: float) -> Bounds:
    return Bounds((box.lb - start) / step, (box.ub - start) / step)
