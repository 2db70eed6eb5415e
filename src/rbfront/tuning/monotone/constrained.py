"""From any network to a near one of its size that obeys the signs, and how sure that is."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rbfront.network import Network
from rbfront.network.coordinates import Coordinates
from rbfront.network.units import activations
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense.inducing import cholesky
from rbfront.tuning.monotone.auditing import audited
from rbfront.tuning.monotone.box import Box
from rbfront.tuning.monotone.goal import Goal, with_coefficients
from rbfront.tuning.monotone.nearest import Solution, nearest, shortfalls, tamed
from rbfront.tuning.monotone.proving import may_prove
from rbfront.tuning.monotone.retuning import retuned, total_distance
from rbfront.tuning.monotone.searching import SEARCH, least_slopes
from rbfront.tuning.monotone.slopes import Sites, Slopes
from rbfront.tuning.monotone.splines import nearest_rising
from rbfront.tuning.priors import Priors
from rbfront.tuning.samples import FEWEST_LEVELS, Samples

_MOST_ROWS, _POINTS = 2000, 500
_AMONG = 0.1  # The weight of all the points among the rows, over that of the rows
# At full strength the prior would spread a local mend over the whole box, and bias it.
_PRIOR_SHARE = 0.01
_MARGIN = 0.03  # Of the network's own error, for each deviation of an input
_LEFT_OUT_SHARE = 0.03  # Of a leave-one-out loss, which a few rows in corners make up
_MOST_RETUNED = 600  # Stored numbers
_REWEIGHTINGS = 3
_SPLINE_DEGREE, _WORTH_SPLINES = 4, 1.0  # The cost, in the network's own error, that earns them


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
    left_out_loss: float = 0.0  # The dense network's, whose residuals may show none of its error
    relative: bool = False  # Whether the caller declared a logarithmic target

    def applied(self, network: Network, steps: int, proof_work: float, clock: Clock) -> Constrained:
        """Solve the weights, retune for at most so many `steps`, and audit.

        Without any `proof_work` there is no audit, and a slight fall may be left.
        """
        given, rng = network.coordinates, np.random.default_rng(network.n_units)
        read = list(given.read or range(len(self.signs)))
        signs = self.signs[read] * [np.sign(given.bend(k).slope(0.0)) for k in range(len(read))]
        if not signs.any():
            return Constrained(network, True)
        goals = self._goals(network, signs)
        solutions = [self._with_new_weights(goal, network, rng, clock) for goal in goals]
        may_move = network.n_params <= _MOST_RETUNED and not network.is_dense
        starts = self._with_splines(solutions, read) if may_move else solutions
        if may_move and (moved := retuned(starts, steps, rng, clock)) is not starts:
            moved = [nearest(*solution[:3], SEARCH, rng, clock) for solution in moved]
            solutions = min(solutions, moved, key=total_distance)
        solutions = [tamed(solution, rng, clock) for solution in solutions]
        parts = [
            audited(solution, proof_work, rng, clock) if proof_work else (solution.network, False)
            for solution in solutions
        ]
        whole = self._joined(network, solutions[0].goal.splines, [part for part, _ in parts])
        return Constrained(whole, all(proved for _, proved in parts))

    def may_prove(self, network: Network) -> bool:
        return may_prove(self.box.bent(network.coordinates), network.coordinates.matrix)

    def _with_new_weights(
        self, goal: Goal, network: Network, rng: np.random.Generator, clock: Clock
    ) -> Solution:
        given, nowhere = network.coordinates, Sites.nowhere(len(goal.signs))
        bare = replace(network, coordinates=Coordinates(matrix=given.matrix))
        start = with_coefficients(bare, goal.anchor)
        found = least_slopes(Slopes(start, goal.signs), goal.box, nowhere, SEARCH, rng)
        sites = shortfalls(goal, *found)
        if not len(sites.along) and np.array_equal(goal.splines, given.splines):
            return Solution(goal, start, sites, 0.0)
        if not self.samples.loss.quadratic:
            goal, sites = _reweighted(goal, start, sites, rng, clock)
        return nearest(goal, start, sites, SEARCH, rng, clock)

    def _with_splines(self, solutions: list[Solution], read: list[int]) -> list[Solution]:
        """Where obeying is dear, signed inputs get a spline, which can level off as no unit can."""
        goal, error = solutions[0].goal, sum(solution.goal.error for solution in solutions)
        if total_distance(solutions) < _WORTH_SPLINES * error:
            return solutions
        splines = np.zeros((len(read), max(goal.splines.shape[1], _SPLINE_DEGREE)))
        splines[: len(goal.splines), : goal.splines.shape[1]] = goal.splines
        allowed = self._rows.warpable & (self._rows.n_levels >= FEWEST_LEVELS + _SPLINE_DEGREE)
        if not (bare := allowed[read] & (goal.signs != 0) & ~splines.any(axis=1)).any():
            return solutions
        splines[bare, :_SPLINE_DEGREE] = 1e-12  # Only entries that are not zero are tuned.
        return [own._replace(goal=replace(own.goal, splines=splines)) for own in solutions]

    def _joined(self, network: Network, splines: np.ndarray, parts: list[Network]) -> Network:
        """The network with the units of the `parts`, of which each is one contrast."""
        contrasts, coefficients = self._contrasts, network.coefficients
        changes = np.hstack([part.coefficients for part in parts]) - coefficients @ contrasts.T
        coefficients += changes @ contrasts / (contrasts[0] @ contrasts[0])
        weights, trend = np.vsplit(coefficients, [network.n_units])
        coordinates, matrix = network.coordinates, parts[0].coordinates.matrix
        if splines.size or matrix.size:
            coordinates = replace(coordinates, splines=splines, matrix=matrix)
        return replace(parts[0], weights=weights, trend=trend, coordinates=coordinates)

    @cached_property
    def _contrasts(self) -> np.ndarray:
        """(what must obey, outputs): each target, or the second class's logit less the first's."""
        two_classes = self.samples.loss.softmax
        return np.array([[-1.0, 1.0]]) if two_classes else np.eye(self.samples.n_outputs)

    @cached_property
    def _rows(self) -> Samples:
        return self.samples.take(slice(None, None, self.samples.n_rows // _MOST_ROWS + 1))

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows, and points whose inputs come each from another row; and their weights."""
        rows, rng = self._rows, np.random.default_rng(0)
        first, second = (
            np.take_along_axis(rows.inputs, picks, axis=1)
            for picks in rng.integers(rows.n_rows, size=(2, rows.n_inputs, _POINTS))
        )
        among = self.box.nearest(first + (second - first) * rng.random(first.shape) ** 3)
        weights = np.append(rows.weights, np.full(_POINTS, _AMONG * rows.n_rows / _POINTS))
        return np.hstack([rows.inputs, among]), weights * self.samples.n_rows / rows.n_rows

    def _goals(self, network: Network, signs: np.ndarray) -> list[Goal]:
        given, n = network.coordinates, self.samples.n_rows
        (points, weights), rows = self._points, self._rows.bent(given)
        sums = network.sums(points)
        misses = rows.smoothed_targets - rows.loss.link(sums[:, : rows.n_rows])
        stretches = given.unwarp_slopes(sums) if given.unwarps else np.ones(sums.shape)
        typical = np.mean(stretches**2, axis=1) + 1e-300
        # Errors count in the target's units, unless its logarithm was asked for.
        emphasis = np.ones(sums.shape) if self.relative else stretches**2 / typical[:, None]
        least = _LEFT_OUT_SHARE * self.left_out_loss / typical * network.is_dense
        losses = np.maximum(rows.mean(emphasis[:, : rows.n_rows] * misses**2), least) + 1e-20
        # Log loss has a noise of 1, once its rows are weighed by its curvature.
        losses = losses if rows.loss.quadratic else np.ones(1)
        # Much of a residual is noise. A network's own error is what its parameters took of that.
        squares = losses * min(network.n_params / n, 1)
        box = self.box.bent(given)
        splines = nearest_rising(given.splines, box, signs)
        stiffness = self._stiffness(network, rows, misses)
        rounding = 1e-13 * float(abs(network.coefficients).sum())
        return [
            Goal(
                bent_points=given.bent(points),
                bent_box=box,
                splines=splines,
                values=contrast @ sums,
                weights=weights * emphasis[o],
                anchor=network.coefficients @ contrast,
                stiffness=stiffness,
                signs=signs * np.sign(stretches[o].sum()),
                margin=_MARGIN * np.sqrt(squares[o] / np.count_nonzero(signs)) + rounding,
                error=n * squares[o],
            )
            for o, contrast in enumerate(self._contrasts)
        ]

    def _stiffness(self, network: Network, rows: Samples, misses: np.ndarray) -> np.ndarray:
        """A root of the precision of the prior that the coefficients were fitted under."""
        loss, m = float(rows.mean(misses**2).sum()), network.n_units
        ridge, _ = Priors(self.prior_strength).objective(rows, network, loss)
        root = np.diag(np.sqrt(ridge))
        if network.is_dense:  # Its prior is the kernel, scaled to balance the residuals' pull.
            units = network.centers, network.radii
            kernel = cholesky(
                activations(network.centers.T, *units, None, network.roughness), 1e-13
            )
            basis = network.basis(self._rows.inputs)[:m]
            pull = np.vdot(network.weights, basis @ (misses * rows.weights).T)
            norm = np.sum((network.weights.T @ kernel) ** 2) + 1e-300
            noise = abs(pull) / norm * self.samples.n_rows / rows.n_rows
            root[:m, :m] = np.sqrt(min(noise, 100.0)) * kernel
        return root * np.sqrt(_PRIOR_SHARE)


def _reweighted(
    goal: Goal, start: Network, sites: Sites, rng: np.random.Generator, clock: Clock
) -> tuple[Goal, Sites]:
    """Weights under which least squares on logits pulls as log loss does, near the solution."""

    def towards(logits: np.ndarray) -> Goal:
        gaps = np.where(abs(logits - goal.values) < 1e-4, 1e-4, logits - goal.values)
        secants = (expit(goal.values + gaps) - expit(goal.values)) / gaps
        return replace(goal, weights=goal.weights * (secants + 1e-3))

    weighted = towards(goal.values)
    for _ in range(_REWEIGHTINGS):
        _, network, sites, _ = nearest(
            weighted, start, sites, SEARCH._replace(rounds=2), rng, clock
        )
        weighted = towards(network.sums(goal.points)[0])
    return weighted, sites
