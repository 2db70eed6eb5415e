"""The marginal likelihood's gradient, and its curvature.

The curvature is the average information (Gilmour, Thompson and Cullis, 1995), which needs one
vector for each parameter where the Hessian needs a matrix.
"""

import math
from functools import reduce

import numpy as np

from rbfront.tuning.dense.kernels import invert
from rbfront.tuning.dense.likelihood import ROUNDING, Evaluation

_MOST_CURVED_OUTPUTS = 3  # Each gives the same curvature, on average.


def derivatives(at: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """By the entries of the values, in their order."""
    weights, t = at.blocks.weights / np.sqrt(at.variances)[:, None], len(at.variances)
    invert(at.blocks, weights)
    some = range(t if at.bent_targets else min(t, _MOST_CURVED_OUTPUTS))
    curvature = reduce(np.add, (_information(at, o, weights[:, o, None]) for o in some))
    return _gradient(at, weights), curvature * (t / len(some))


def _gradient(at: Evaluation, weights: np.ndarray) -> np.ndarray:
    blocks, covariance, warped = at.blocks, at.covariance, at.warped
    points, excess, d = blocks.points, blocks.excess, warped.shape[1]
    pull = excess * blocks.falloff
    by_points = 4 * (points @ pull - points * pull.sum(axis=2)[:, None])
    by_trend = covariance.trend * (warped @ excess)
    by_warped = covariance.metric.T @ by_points + 2 * by_trend
    by_warped = by_warped.transpose(1, 0, 2).reshape(d, -1)
    by_length = np.vecdot(by_points, points).sum(axis=0)
    diagonal = excess.diagonal(axis1=1, axis2=2)
    by_floor = ROUNDING * math.sqrt(warped.shape[2]) * covariance.trend * d * diagonal.sum()
    parts = {
        "scale": by_length.sum(),
        "relevance": by_length[:d],
        "noise": covariance.noise * (diagonal / at.likelihood.weights).sum(),
        "trend": np.vdot(by_trend, warped) + by_floor,
        "roughness": covariance.roughness * np.vdot(excess, blocks.roughening),
    }
    if "map" in at.values:
        parts["map"] = math.exp(at.values["scale"][0, 0]) * (
            by_points[:, -len(at.values["map"]) :] @ warped.mT
        ).sum(axis=0)
    if at.bent_inputs:
        parts["bends"] = np.vecdot(by_warped, at.bent_inputs.by_bend)
    if "splines" in at.values:
        parts["splines"] = at.likelihood.spline_basis @ by_warped[:, :, None]
    if at.bent_targets:
        by_bend = at.likelihood.split(at.bent_targets.by_bend)
        misfit = np.vecdot(weights, by_bend).sum(axis=0) / np.sqrt(at.variances)
        parts["target_bends"] = 2 * (misfit - at.by_jacobian.ravel())
    return np.concatenate([parts[name] for name in at.values], axis=None)


def _information(at: Evaluation, output: int, weights: np.ndarray) -> np.ndarray:
    """One output's part. Each parameter's vector is (dK / d parameter) @ weights."""
    blocks, covariance, warped = at.blocks, at.covariance, at.warped
    likelihood, points, d = at.likelihood, blocks.points, warped.shape[1]
    total = weights @ blocks.falloff

    def moved(along: np.ndarray, by: np.ndarray) -> np.ndarray:
        """For moves of the points: (B, axes, n) coordinates, by (B, axes, moves, n) each."""
        count, _, moves, n = by.shape
        along, own = along[:, :, None], weights[:, None]
        stacked = np.concatenate([along * own, by * own, along * by * own], axis=2)
        sums = (stacked.reshape(count, -1, n) @ blocks.falloff).reshape(stacked.shape)
        near, plain, both = sums[:, :, :1], sums[:, :, 1 : 1 + moves], sums[:, :, 1 + moves :]
        return 2 * (by * (near - along * total[:, None]) + along * plain - both)

    def rewarped(by: np.ndarray) -> np.ndarray:
        inputs, own = warped[:, :, None], weights[:, None]
        linear = by * np.vecdot(inputs, own)[..., None] + inputs * np.vecdot(by, own)[..., None]
        return moved(covariance.metric.T @ points, by) + covariance.trend * linear

    lengths = moved(points, points[:, :, None])[:, :, 0]
    parts = {
        "scale": lengths.sum(axis=1),
        "relevance": lengths[:, :d],
        "noise": covariance.noise * weights[:, 0] / likelihood.weights,
        "trend": covariance.trend * (weights @ warped.mT) @ warped,
        "roughness": covariance.roughness * weights @ blocks.roughening,
    }
    if "map" in at.values:
        rank = len(at.values["map"])
        by = np.repeat(math.exp(at.values["scale"][0, 0]) * warped[:, None], rank, axis=1)
        parts["map"] = moved(points[:, -rank:], by)
    if at.bent_inputs:
        parts["bends"] = rewarped(likelihood.split(at.bent_inputs.by_bend)[:, :, None])
    if "splines" in at.values:
        basis = likelihood.spline_basis
        parts["splines"] = rewarped(np.moveaxis(basis.reshape(d, -1, *likelihood.rows.shape), 2, 0))
    deviation = math.sqrt(at.variances[output])
    if at.bent_targets:
        by_bend = likelihood.split(at.bent_targets.by_bend)
        own = np.arange(by_bend.shape[1])[:, None] == output
        parts["target_bends"] = -math.sqrt(2) / deviation * by_bend * own
    count, n = likelihood.rows.shape
    vectors = [parts[name].reshape(count, -1, n) for name in at.values]
    vectors.append(at.targets[:, output, None] / deviation)
    whitened = np.concatenate(vectors, axis=1) @ blocks.factor.mT
    products = (whitened @ whitened.mT).sum(axis=0)
    # The variance follows the other parameters, which takes its direction out of theirs.
    return products[:-1, :-1] - np.outer(
        products[-1, :-1], products[-1, :-1] / max(products[-1, -1], count * n)
    )
