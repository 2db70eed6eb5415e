"""Lookup tables and Chebyshev polynomials, fitted to the rows for their worst case.

Inputs are shares of their ranges. Each function returns the largest error on the test points, of
the few shapes that fit the rows best: the peers may choose among those in hindsight.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.optimize import linprog
from scipy.sparse import csr_array, hstack, vstack

Points = tuple[np.ndarray, np.ndarray]
_FINALISTS, _KNOT_ROUNDS = 3, 25


def minimax(basis: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A linear programme on what least squares leaves, so that its tolerance is relative."""
    start, misses = _least_squares(basis, y)
    scale, terms, ones = abs(misses).max(), csr_array(basis), csr_array(np.ones((len(y), 1)))
    sides = vstack([hstack([terms, -ones]), hstack([-terms, -ones])])
    cost = np.append(np.zeros(basis.shape[1]), 1)
    solved = linprog(cost, sides, np.append(misses, -misses) / scale, bounds=(None, None))
    return start + scale * solved.x[:-1] if solved.success else start


def polynomial_error(rows: Points, test: Points, budget: int) -> float:
    """Of a total degree or a tensor product. It stores its coefficients and each input's range."""
    (X, y), d = rows, rows[0].shape[1]
    count = budget - 2 * d
    tensors = [np.array(list(np.ndindex(shape))) for shape in _fullest(d, count, 1, math.prod)]
    tensors.sort(key=lambda terms: abs(_least_squares(_chebyshev(X, terms), y)[1]).max())
    return min(_with_terms(rows, test, terms) for terms in (_total_degree(d, count), tensors[0]))


def sparse_error(rows: Points, test: Points, budget: int) -> float:
    """A polynomial of the most useful terms of any degrees. Nothing is charged for listing them."""
    (X, y), d = rows, rows[0].shape[1]
    count = budget - 2 * d
    many = _total_degree(d, min(6 * count, len(y) // 2) if d > 1 else count)
    return _with_terms(rows, test, many[_greedy(_chebyshev(X, many), y, count)])


def table_error(rows: Points, test: Points, budget: int) -> float:
    """It stores its knots and values, and interpolates linearly. Even knots cost two an input."""
    (X, y), d = rows, rows[0].shape[1]

    def promise(knots: Sequence[np.ndarray]) -> float:
        return abs(_least_squares(_hats(X, knots), y)[1]).max()

    def even(shapes: Iterator[tuple[int, ...]]) -> list[list[np.ndarray]]:
        return sorted(([np.linspace(0, 1, n) for n in shape] for shape in shapes), key=promise)

    plain = even(_fullest(d, budget - 2 * d, 2, math.prod))[:1]
    shapes = _fullest(d, budget, 2, lambda shape: math.prod(shape) + sum(shape))
    placed = sorted((_placed(X, y, knots) for knots in even(shapes)[: 2 * _FINALISTS]), key=promise)
    finalists = plain + placed[:_FINALISTS]
    return min(_tested(_hats(X, knots), y, _hats(test[0], knots), test[1]) for knots in finalists)


def _placed(X: np.ndarray, y: np.ndarray, knots: list[np.ndarray]) -> list[np.ndarray]:
    """Narrow the cells that err most, until all err alike (de Boor, 1973)."""
    best, least = knots, math.inf
    for _ in range(_KNOT_ROUNDS):
        misses = abs(_least_squares(_hats(X, knots), y)[1])
        if misses.max() < least:
            best, least = knots, misses.max()
        moved = []
        for x, axis in zip(X.T, knots, strict=True):
            worst = np.full(len(axis) - 1, 1e-3 * misses.max())
            np.maximum.at(worst, np.searchsorted(axis[1:-1], x), misses)
            mass = np.append(0, np.cumsum(worst**0.25))
            moved.append(np.interp(np.linspace(0, mass[-1], len(axis)), mass, axis))
        knots = moved
    return best


def _with_terms(rows: Points, test: Points, terms: np.ndarray) -> float:
    return _tested(_chebyshev(rows[0], terms), rows[1], _chebyshev(test[0], terms), test[1])


def _tested(basis: np.ndarray, y: np.ndarray, test_basis: np.ndarray, truth: np.ndarray) -> float:
    """Least squares may do better between the rows, so it competes too."""
    fits = minimax(basis, y), _least_squares(basis, y)[0]
    return float(min(abs(test_basis @ values - truth).max() for values in fits))


def _least_squares(basis: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gram = basis.T @ basis
    gram += 1e-10 * np.eye(len(gram))
    values = np.linalg.solve(gram, basis.T @ y)
    values += np.linalg.solve(gram, basis.T @ (y - basis @ values))  # For the last digits
    return values, y - basis @ values


def _greedy(basis: np.ndarray, y: np.ndarray, count: int) -> list[int]:
    """Orthogonal least squares."""
    chosen: list[int] = []
    for _ in range(count):
        gains = (y @ basis) ** 2 / ((basis**2).sum(axis=0) + 1e-9)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        direction = basis[:, chosen[-1]] / np.linalg.norm(basis[:, chosen[-1]])
        basis = basis - np.outer(direction, direction @ basis)
        y = y - direction * (direction @ y)
    return sorted(chosen)


def _fullest(d: int, budget: int, least: int, cost) -> Iterator[tuple[int, ...]]:
    """The shapes within the budget that cannot grow along any input."""
    shapes = {(least,) * d} if cost((least,) * d) <= budget else set()
    while shapes:
        grown = {s: [(*s[:k], s[k] + 1, *s[k + 1 :]) for k in range(d)] for s in sorted(shapes)}
        shapes = {t for larger in grown.values() for t in larger if cost(t) <= budget}
        yield from (s for s, larger in grown.items() if shapes.isdisjoint(larger))


def _total_degree(d: int, count: int) -> np.ndarray:
    degree = next(n for n in range(count) if math.comb(n + d, d) >= count)
    return np.array(sorted(product(range(degree + 1), repeat=d), key=sum)[:count])


def _chebyshev(X: np.ndarray, terms: np.ndarray) -> np.ndarray:
    pairs = zip(X.T, terms.T, strict=True)
    return math.prod(chebvander(2 * x - 1, degrees.max())[:, degrees] for x, degrees in pairs)


def _hats(X: np.ndarray, knots: Sequence[np.ndarray]) -> np.ndarray:
    basis = np.ones((len(X), 1))
    for x, axis in zip(X.T, knots, strict=True):
        place = np.interp(x, axis, np.arange(len(axis)))
        hats = np.maximum(1 - abs(place[:, None] - np.arange(len(axis))), 0)
        basis = (basis[:, :, None] * hats[:, None]).reshape(len(X), -1)
    return basis
