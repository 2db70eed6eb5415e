"""Networks with learned stages, built by hand, and their formula in plain NumPy."""

from dataclasses import replace

import numpy as np
from scipy.special import eval_chebyt

from rbfront.network import Network
from rbfront.network.coordinates import Coordinates
from rbfront.network.transforms import Linear
from rbfront.network.warps import Exp, Log

STAGES = ("read", "bends", "splines", "matrix", "unwarps", "rough", "shared")


def learned_core(rng, n_features, n_outputs, stages=STAGES, n_units=4):
    """Some inputs and outputs skip each stage. Rows of unit spread pass FLOOR and `top`."""
    read = tuple(k for k in range(n_features) if k % 4 != 1) if "read" in stages else ()
    d = len(read) or n_features
    e = max(d - 1, 1) if "matrix" in stages else d
    sides = [(-1) ** k * rng.uniform(0.8, 1.2) for k in range(max(d, n_outputs))]
    bends = [Log(-1.1 * s, 0.7 * s, 0.9 * s, 0.2) for s in sides]
    unwarps = [Exp(-0.8 * s, 0.6 * s, 0.4 * s, 0.1, 0.5) for s in sides]
    splines = 0.1 * rng.normal(size=(d, 6)) * (np.arange(d) % 5 != 1)[:, None]
    parts = {
        "bends": tuple(Linear() if k % 3 == 2 else bends[k] for k in range(d)),
        "splines": splines,
        "matrix": rng.normal(size=(e, d)) / np.sqrt(d),
        "unwarps": tuple(Linear() if o % 3 == 1 else unwarps[o] for o in range(n_outputs)),
    }
    return Network(
        rng.normal(size=(n_units, e)),
        rng.uniform(1, 2, (1 if "shared" in stages else n_units, e)) * np.sqrt(e),
        rng.normal(size=(n_units, n_outputs)),
        rng.normal(size=(1 + d, n_outputs)) / np.sqrt(d),
        3.0 * ("rough" in stages),
        Coordinates(read, **{name: part for name, part in parts.items() if name in stages}),
    )


def with_stages(model, stages=STAGES):
    """The model with a learned network in place of each member of its front."""
    rng, members = np.random.default_rng(0), []
    for member in model.front:
        old = member.network
        core = learned_core(rng, len(old.features), old.core.n_outputs, stages, old.n_units)
        members.append(replace(member, network=replace(old, core=core)))
    return replace(model, front=replace(model.front, members=tuple(members)))


def formula(core, Z):
    """(rows, outputs) for (rows, features)."""
    stages = core.coordinates
    W = Z[:, list(stages.read) or slice(None)].copy()
    for k, bend in enumerate(stages.bends):
        if isinstance(bend, Log):
            x = (W[:, k] - bend.pole) / bend.reach
            under = np.log(0.25) - (0.25 - x) / (0.5 - x)
            W[:, k] = bend.gain * np.where(x > 0.25, np.log(abs(x)), under) + bend.shift
    for k, row in enumerate(stages.splines):
        q = W[:, k] / np.hypot(W[:, k], np.sqrt(2))
        W[:, k] += sum(c * eval_chebyt(n, q) for n, c in enumerate(row, 1))
    points = W @ stages.matrix.T if stages.matrix.size else W
    s = (((points[:, None] - core.centers) / core.radii) ** 2).sum(axis=2)
    rho = core.roughness
    Y = np.exp(2 * (1 - np.sqrt(1 + rho * s)) / rho if rho else -s) @ core.weights
    Y += core.trend[0] + W @ core.trend[1:]
    for o, unwarp in enumerate(stages.unwarps):
        if isinstance(unwarp, Exp):
            x, top = unwarp.rate * Y[:, o] + unwarp.shift, unwarp.top
            power = np.where(x < top, np.exp(x), np.exp(top) * (1 + x - top))
            Y[:, o] = unwarp.pole + unwarp.reach * power
    return Y
