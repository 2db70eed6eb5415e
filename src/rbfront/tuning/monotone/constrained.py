"""From any network to the nearest of its size that obeys the signs, and how sure that is."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rbfront.network import Network
from rbfront.network.coordinates import Coordinates
from rbfront.network.units import activations
from rbfront.tuning.clock import Clock
from rbfront.tuning.monotone.box import Box
from rbfront.tuning.monotone.nearest import Goal, Projection, Solution, distinct, lift
from rbfront.tuning.monotone.proving import prove
from rbfront.tuning.monotone.retuning import retuned
from rbfront.tuning.monotone.searching import Effort, descend, least_slopes
from rbfront.tuning.monotone.slopes import Sites, Slopes
from rbfront.tuning.monotone.splines import with_rising_splines
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import Samples

_SEARCH = Effort(starts=16, draws=24, steps=10)
_AUDIT = Effort(starts=64, draws=96, steps=25, jumps=1)
_ROUNDS, _AUDITS, _PROOF_WORK = 15, 4, 1e7
_MOST_ROWS, _FEWEST_POINTS, _MOST_POINTS = 3000, 200, 1000
_AMONG = 0.1  # The weight of all the points among the rows, over that of the rows
_MARGIN = 0.04  # Of the network's own error, for each deviation of an input
_NEGLIGIBLE, _WORTH_RETUNING = 0.005, 0.05  # Of the square of that error
_MOST_RETUNED = 400  # Centres' and radii's entries
_REWEIGHTINGS = 3


class Constrained(NamedTuple):
    network: Network
    proved: bool


@dataclass(frozen=True, eq=False)
class Constraint:
    """Signs for the slopes of networks that were fitted to `samples`, throughout a box."""

    signs: np.ndarray  # For each scaled input
    box: Box
    samples: Samples
    prior_strength: float = 1.0
    least_loss: float = 0.0  # What even a network that passes through the rows errs by

    def applied(self, network: Network, audited: bool, clock: Clock) -> Constrained:
        """Only an `audited` network is searched thoroughly, and proved if that can be done."""
        given, rng = network.coordinates, np.random.default_rng(network.n_units)
        read = list(given.read or range(len(self.signs)))
        signs = self.signs[read] * [np.sign(given.bend(k).slope(0.0)) for k in range(len(read))]
        if not signs.any():
            return Constrained(network, True)
        coordinates = with_rising_splines(given, self.box, signs)
        goals = self._goals(network, coordinates, signs)
        for_classes = self.samples.loss.softmax and not self.samples.loss.quadratic
        may_move = len(goals) == 1 and not _is_dense(network)
        parts, proved = [], audited
        for goal in goals:
            if for_classes:
                goal = _reweighted(goal, rng, clock)
            solution = _solved(goal, may_move, rng, clock)
            part, is_proved = _audited(goal, solution, rng, clock) if audited else (solution[0], 0)
            parts.append(part)
            proved = proved and bool(is_proved)
        changes = [part.coefficients - goal.start.coefficients for part, goal in zip(parts, goals)]
        coefficients = network.coefficients + np.hstack(changes) @ np.linalg.pinv(self._contrasts)
        units, linear = (
            (parts[0].centers, parts[0].radii),
            np.vsplit(coefficients, [network.n_units]),
        )
        return Constrained(Network(*units, *linear, network.roughness, coordinates), proved)

    @cached_property
    def _contrasts(self) -> np.ndarray:
        """(outputs, what must obey): each target, or the second class's logit less the first's."""
        two_classes = self.samples.loss.softmax
        return np.array([[-1.0], [1.0]]) if two_classes else np.eye(self.samples.n_outputs)

    @cached_property
    def _rows(self) -> Samples:
        return self.samples.take(slice(None, None, self.samples.n_rows // _MOST_ROWS + 1))

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows, and points whose inputs come each from another row; and their weights."""
        rows, rng = self._rows, np.random.default_rng(0)
        count = int(np.clip(rows.n_rows, _FEWEST_POINTS, _MOST_POINTS))
        first, second = (
            np.take_along_axis(rows.inputs, picks, axis=1)
            for picks in rng.integers(rows.n_rows, size=(2, rows.n_inputs, count))
        )
        among = self.box.nearest(first + (second - first) * rng.random(first.shape) ** 3)
        weights = np.append(rows.weights, np.full(count, _AMONG * rows.n_rows / count))
        return np.hstack([rows.inputs, among]), weights * self.samples.n_rows / rows.n_rows

    def _goals(self, network: Network, coordinates: Coordinates, signs: np.ndarray) -> list[Goal]:
        (points, weights), rows = self._points, self._rows.bent(network.coordinates)
        sums, n = network.sums(points), self.samples.n_rows
        misses = rows.smoothed_targets - rows.loss.link(sums[:, : rows.n_rows])
        losses = np.maximum(rows.mean(misses**2), self.least_loss / rows.stretch) + 1e-20
        stiffness = self._stiffness(network, rows, misses)
        if not rows.loss.quadratic:  # Rows are weighed by the loss's curvature, as if of noise 1.
            losses, stiffness = np.ones(1), stiffness / 2
        # Much of a residual is noise. A network's own error is what its parameters took of that.
        squares = losses * min(network.n_params / n, 1)
        bare, box = Coordinates(matrix=coordinates.matrix), self.box.warped(coordinates)
        weights_, trend = network.weights @ self._contrasts, network.trend @ self._contrasts
        directions = np.sign(coordinates.unwarp_slopes(sums[:, :1]))[:, 0]
        return [
            Goal(
                start=replace(
                    network, weights=weights_[:, [o]], trend=trend[:, [o]], coordinates=bare
                ),
                points=coordinates.warped(points),
                values=contrast @ sums,
                weights=weights,
                stiffness=stiffness,
                signs=signs * (directions[o] if coordinates.unwarps else 1),
                box=box,
                margin=_MARGIN * np.sqrt(squares[o] / np.count_nonzero(signs)),
                negligible=_NEGLIGIBLE * n * squares[o],
            )
            for o, contrast in enumerate(self._contrasts.T)
        ]

    def _stiffness(self, network: Network, rows: Samples, misses: np.ndarray) -> np.ndarray:
        """The precision of the prior that the coefficients were fitted under."""
        loss, m = float(rows.mean(misses**2).sum()), network.n_units
        ridge, _ = Priors(self.prior_strength).objective(rows, network, loss)
        stiffness = np.diag(ridge)
        if _is_dense(network):  # Its prior is the kernel, which balances the residuals' pull.
            kernel = activations(
                network.centers.T, network.centers, network.radii, None, network.roughness
            )
            basis = network.basis(self._rows.inputs)[:m]
            pull = np.vdot(network.weights, basis @ (misses * rows.weights).T)
            norm = np.vdot(network.weights, kernel @ network.weights)
            noise = abs(pull) / (abs(norm) + 1e-300) * self.samples.n_rows / rows.n_rows
            stiffness[:m, :m] = min(noise, 100.0) * kernel + loss / 1e12 * np.eye(m)
        return stiffness


def _is_dense(network: Network) -> bool:
    return len(network.radii) < network.n_units


def _nowhere(goal: Goal) -> Sites:
    return Sites(np.zeros((len(goal.signs), 0)), np.arange(0))


def _solved(goal: Goal, may_move: bool, rng: np.random.Generator, clock: Clock) -> Solution:
    start = goal.start
    solution = Projection(goal, start).solve(_nowhere(goal), _SEARCH, _ROUNDS, rng, clock)
    enough = goal.negligible * _WORTH_RETUNING / _NEGLIGIBLE
    if may_move and 0 < start.centers.size + start.radii.size <= _MOST_RETUNED:
        moved = retuned(goal, solution, enough, rng, clock)
        if moved is not solution:
            moved = Projection(goal, moved.network).solve(moved.sites, _SEARCH, _ROUNDS, rng, clock)
            return min(solution, moved, key=lambda found: found.distance)
    return solution


def _reweighted(goal: Goal, rng: np.random.Generator, clock: Clock) -> Goal:
    """Weights under which least squares on logits pulls as log loss does, near the solution."""
    logits, sites, weighted = goal.values, _nowhere(goal), goal
    for round in range(_REWEIGHTINGS + 1):
        if round:
            solution = Projection(weighted, goal.start).solve(sites, _SEARCH, 3, rng, clock)
            logits, sites = solution.network.sums(goal.points)[0], solution.sites
        gaps = np.where(abs(logits - goal.values) < 1e-4, 1e-4, logits - goal.values)
        secants = (expit(goal.values + gaps) - expit(goal.values)) / gaps
        weighted = replace(goal, weights=goal.weights * (secants + 1e-3))
    return weighted


def _audited(
    goal: Goal, solution: Solution, rng: np.random.Generator, clock: Clock
) -> tuple[Network, bool]:
    """Prove, or else search much harder. Mend what either finds, and begin again."""
    network, sites, _ = solution
    for left in reversed(range(_AUDITS)):
        slopes = Slopes(network, goal.signs)
        proved, suspects = prove(slopes, goal.box, _PROOF_WORK, clock)
        if proved:
            return network, True
        found, least = least_slopes(slopes, goal.box, Sites.joined(sites, suspects), _AUDIT, rng)
        lowest = found.take(np.argsort(least)[: _AUDIT.starts])
        lowest, polished = descend(slopes, goal.box, lowest, 4 * _AUDIT.steps)
        found, least = Sites.joined(found, lowest), np.append(least, polished)
        lifted = lift(network, goal, found, least)
        if least.min() > 0 or not left:
            return lifted, False
        sites = Sites.joined(sites, distinct(found, least, goal.box, goal.margin / 2))
        if goal.distance(lifted) > 1.02 * goal.distance(network) + goal.negligible and left > 1:
            lifted, sites, _ = Projection(goal, network).solve(sites, _SEARCH, _ROUNDS, rng, clock)
        network = lifted
    raise AssertionError
