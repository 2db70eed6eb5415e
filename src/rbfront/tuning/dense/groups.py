"""The priors of a dense network's parameters, in standardised units, and where each starts.

They are broad, and those with `imagined` values learn their own spread from the rows.
"""

import math

import numpy as np

from rbfront.tuning.dense.descent import Group, Groups, Hypothesis

_BY_INPUT = ("relevance", "bends", "map")  # The groups that have a column for each input


def _scale(n_inputs: int) -> Group:
    """A unit spans a few deviations, however many inputs add to the distance."""
    return Group.about(-1 - 0.5 * math.log(n_inputs), 2.0)


def for_values(n_inputs: int, exact: bool) -> Groups:
    scale = _scale(n_inputs)
    groups = {
        "scale": scale.starting(scale.means + (1.5 if exact else 0.5)),
        "trend": Group.about(-3, 5),
        "roughness": Group.about(-1.5, 3),
        "relevance": Group.about(np.zeros(n_inputs), 1.5, imagined=2),
    }
    return groups if exact else groups | {"noise": Group.about(-18, 12).starting(-5)}


def for_classes(n_inputs: int) -> Groups:
    """Labels look exact within a class, and would lure the likelihood into interpolating them."""
    return for_values(n_inputs, exact=False) | {
        "scale": Group.about(_scale(n_inputs).means + 0.5, 1.0),
        "relevance": Group.about(np.zeros(n_inputs), 0.5, imagined=4),
        "noise": Group.about(-1.5, 0.3),
    }


def narrowed(groups: Groups, n_rows: int) -> Groups:
    """Start with units that reach just past the nearest rows."""
    spacing = math.sqrt(12) / n_rows ** (1 / groups["relevance"].values.size)
    scale = groups["scale"].starting(-math.log(1.5 * spacing))
    return groups | {"scale": scale, "noise": groups["noise"].starting(-3)}


def held(bends: np.ndarray) -> Group:
    return Group.about(bends.T, 1e-3)


def bends(of_inputs: np.ndarray, of_targets: np.ndarray | None) -> Groups:
    groups = {"bends": Group.about(of_inputs.T, 1.0, imagined=0.3, typical=0.5)}
    return (
        groups if of_targets is None else groups | {"target_bends": Group.about(of_targets.T, 1.5)}
    )


def splines(n_inputs: int, degree: int) -> Group:
    return Group.about(np.zeros((n_inputs, degree)), 0.05, imagined=0.3, typical=0.007)


def with_map(start: Hypothesis, rank: int) -> Groups:
    """Begin along the directions in which the fitted function changes most."""
    slopes, groups = start.evaluation.slopes(), start.groups
    strengths, directions = np.linalg.eigh(slopes @ slopes.T)
    strengths, directions = strengths[::-1][:rank].clip(1e-300), directions.T[::-1][:rank]
    length = np.linalg.norm(np.exp(groups["relevance"].values[0]) * directions[0])
    lengths = math.exp(0.5) * length * np.sqrt(strengths / strengths[0])[:, None]
    spreads = np.maximum(lengths / math.sqrt(len(slopes)), 1e-3)
    rows = Group(directions * lengths, np.zeros(directions.shape), spreads, 0.3, 0.1)
    return groups | {"scale": groups["scale"].starting(groups["scale"].values - 0.5), "map": rows}


def with_map_alone(groups: Groups) -> Groups:
    """Until the map has settled, noise must stand in for what the axes explained."""
    groups = {name: group for name, group in groups.items() if name != "relevance"}
    if noise := groups.get("noise"):
        groups["noise"] = noise.starting(noise.values.clip(-12))
    return groups


def of_inputs(groups: Groups, kept: np.ndarray) -> Groups:
    """The same fit on fewer inputs, whose mean relevance moves into the scale."""
    groups = groups | {
        name: group._replace(values=group.values[:, kept], means=group.means[:, kept])
        for name, group in groups.items()
        if name in _BY_INPUT
    }
    shift = groups["relevance"].values.mean()
    groups["relevance"] = groups["relevance"].starting(groups["relevance"].values - shift)
    groups["scale"] = _scale(len(kept)).starting(groups["scale"].values + shift)
    if rows := groups.get("map"):
        factor = math.exp(-shift)
        groups["map"] = rows._replace(values=rows.values * factor, spreads=rows.spreads * factor)
    return groups
