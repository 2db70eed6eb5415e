"""What a schema cannot say of a file: that its parts agree with each other."""

import sys

import numpy as np

from rbfront.model.ball_intervals import BallCalibration
from rbfront.model.front import Member, error_column
from rbfront.model.intervals import LEVELS, Calibration, FieldCalibration
from rbfront.model.model import Model
from rbfront.model.posterior import MOST_POINTS, Posterior
from rbfront.network import Network, Predictor
from rbfront.network.coordinates import Coordinates
from rbfront.network.warps import Log

_LARGEST_OUTPUT = 1e305  # Leaves room for rows a thousand deviations out.
_LONGEST_SPLINE = 64
_USABLE = "a calibration must not be negative, nor overflow"


def require(holds: object, rule: str) -> None:
    if not holds:
        raise ValueError(rule)


def check_network(network: Network, n_inputs: int, n_outputs: int) -> None:
    coordinates = network.coordinates
    fits = coordinates.can_read(network.n_inputs, n_inputs) and network.n_outputs == n_outputs
    require(fits, f"a network must have {n_inputs} inputs and {n_outputs} outputs")
    require((network.radii >= sys.float_info.min).all(), "a unit's radii must be positive")
    _check_coordinates(coordinates)


def _check_coordinates(coordinates: Coordinates) -> None:
    reaches = [bend.reach for bend in coordinates.bends if isinstance(bend, Log)]
    require(all(abs(reach) >= 1e-100 for reach in reaches), "a bend's reach must not be zero")
    usual = all((abs(part) <= 1e100).all() for part in (coordinates.splines, coordinates.matrix))
    require(usual, "a network's splines and matrix must be of a usual size")
    short = coordinates.splines.shape[1] <= _LONGEST_SPLINE
    require(short, f"a spline has at most {_LONGEST_SPLINE} coefficients")


def check_model(model: Model) -> None:
    columns, sizes, support = model.columns, model.front.sizes, model.support
    require(len({column.name for column in columns}) == len(columns), "columns' names must differ")
    listed = all(column.categories for column in columns if column.kind == "category")
    require(listed, "a category column must list its categories")
    single = model.flat or model.classes is not None
    require(len(model.targets) == 1 or not single, "this kind of model has one target")
    require(sizes == sorted(set(sizes)), "the front's sizes must increase")
    require(isinstance(model.search_name, str), "the search must have a name")
    if basis := model.network.basis:
        require(_within(1e-305, 1e305, basis.scale), "the basis's scale must be positive")
    if model.front.posterior:
        _check_posterior(model.front.posterior, len(model.network.features), len(model.targets))
    for member in model.front:
        _check_member(member, model)

    read = [feature.column for feature in support.features] + [k for k, _ in support.constant]
    require(max(read, default=-1) < len(columns), "the support reads a column that is not there")
    balls = support.radii.ndim == 1 and len(support.radii)
    balls = balls and support.centers.shape == (len(support.radii), len(support.features))
    require(balls, "the support needs balls, each with a radius and a centre in its features")
    squarable = (support.radii >= 1e-50).all() and (support.radii <= 1e100).all()
    require(squarable, "the support's radii must be positive, and of a usual size")
    require((np.abs(support.centers) <= 1e100).all(), "the support's centres are too far out")
    ranged = len(support.ranges) in (0, len(support.features))
    ranged = ranged and all(high - low >= 1e-50 for low, high in support.ranges)
    require(ranged, "the support needs a rising range for each of its features, or none")
    featured = {feature.column for feature in support.features}
    usable = all(e.column in featured and 0 <= e.high - e.low < np.inf for e in support.extents)
    require(usable, "the support's extents must rise, and be of columns that it reads")


def _check_member(member: Member, model: Model) -> None:
    network, targets = member.network, model.judged
    n_targets, n_outputs = (
        len(model.targets if model.classes is None else model.classes),
        len(network.scale),
    )
    require(network.n_targets == n_targets, f"a network must have {n_targets} outputs")
    check_network(network.core, len(network.features), n_outputs)
    with np.errstate(over="ignore", invalid="ignore"):
        require(_stays_finite(network), "a network's outputs overflow")

    needed = {"train_error", "validation_error", "validation_se"}
    measured = ["train_error"] + ["validation_error"] * (member.calibration is not None)
    needed |= {error_column(error, target, targets) for error in measured for target in targets}
    require(needed <= member.errors.keys(), f"a network's errors must include {sorted(needed)}")
    if isinstance(calibration := member.calibration, BallCalibration):
        parts = calibration.noise, calibration.spread, calibration.multiples
        shapes = (n_outputs,), (n_outputs,), (len(LEVELS), n_outputs)
        require(tuple(map(np.shape, parts)) == shapes, f"a calibration needs the shapes {shapes}")
        require(_within(0, _LARGEST_OUTPUT, *parts), _USABLE)
    elif calibration is not None:
        if (posterior := model.front.posterior) is None or len(calibration) != len(targets):
            raise ValueError("a calibration needs a posterior, and an entry for each target")
        for target in calibration:
            _check_calibration(target, len(posterior.points))
            if isinstance(target, FieldCalibration):
                widths = target.root.shape[1:], target.outside.shape
                require(widths == ((n_outputs,), (n_targets,)), "a calibration is misshapen")
                require(_within(0, 1e100, abs(target.root), target.outside), _USABLE)


def _check_calibration(c: Calibration, n_read: int) -> None:
    shaped = c.levels.ndim == 2 and len(c.levels) == n_read + 1
    shaped &= c.below.shape == c.above.shape == (len(LEVELS),)
    require(shaped and 0 < c.levels.shape[1] <= _LONGEST_SPLINE, "a calibration is misshapen")
    require(_within(0, 1e100, c.gain, c.misfit, c.noise, c.amplitude, c.below, c.above), _USABLE)
    require(_within(1e-100, 1e100, c.reach, c.spread), _USABLE)
    require(_within(-1e100, 1e100, c.center, c.levels, c.shift), _USABLE)


def _check_posterior(posterior: Posterior, n_features: int, n_targets: int) -> None:
    kernel, (n_read, n_points) = posterior.kernel, posterior.points.shape
    stages = kernel.coordinates
    _check_coordinates(stages)
    shaped = kernel.center.shape == kernel.spread.shape == (n_read,) == stages.matrix.shape[1:]
    shaped &= stages.suits(len(stages.matrix), 0) and stages.can_read(n_read, n_features)
    require(shaped and posterior.noise.shape == (n_points,), "the posterior is misshapen")
    require(0 < n_points <= MOST_POINTS, f"the posterior has 1 to {MOST_POINTS} points")
    usual = _within(-1e40, 1e40, kernel.center, posterior.points, stages.matrix)
    usual &= _within(1e-100, 1e100, kernel.spread) and _within(0, 1e100, posterior.noise)
    require(usual, "the posterior's numbers must be of a usual size, and its noise not negative")
    if (shares := posterior.shares) is not None:
        valid = shares.shape == (n_targets, n_points) and _within(0, 1, shares)
        require(valid and shares.any(axis=1).all(), "the posterior needs shares for each target")


def _within(low: float, high: float, *parts: np.ndarray | float) -> bool:
    return all(np.all((low <= part) & (part <= high)) for part in parts)


def _stays_finite(network: Predictor) -> bool:
    """Follow a bound on the features of usual rows through each stage."""
    coordinates = network.core.coordinates
    reach = np.array([abs(f.gain) + abs(f.shift) + abs(f.fill) for f in network.features])
    warped = abs(coordinates.bent(np.outer(reach, [-1, 1]))).max(axis=1)
    if coordinates.splines.size:
        warped += abs(coordinates.splines).sum(axis=1)
    sums = abs(network.bias) + abs(network.weights).sum(axis=0) + warped @ abs(network.slopes)
    outputs = [u.value(np.array([-s, s])) for u, s in zip(network.unwarps, sums, strict=True)]
    parts = [coordinates.mapped(warped), sums, outputs]
    if basis := network.basis:
        parts.append(abs(basis.mean) + np.abs(outputs).max(axis=1) @ abs(basis.modes))
    return all((np.abs(part) <= _LARGEST_OUTPUT).all() for part in parts)
