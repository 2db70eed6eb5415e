"""A reader of model files written from docs/model-file.md, with the standard library alone."""

import hashlib
import json
import math
from bisect import bisect_right
from collections import defaultdict
from itertools import cycle
from operator import mul
from statistics import NormalDist

LEVELS = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.99, 0.999]


def checksum(document):
    rest = {key: document[key] for key in document.keys() - {"format", "version", "sha256"}}
    text = json.dumps(rest, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def raw_number(column, cell):
    if cell is None or column["kind"] == "ignored":
        return math.nan
    if column["kind"] == "category":
        return column["categories"].index(cell) if cell in column["categories"] else math.nan
    return cell.timestamp() if column["kind"] == "time" else float(cell)


def feature_value(feature, raw):
    x = raw[feature["column"]]
    if math.isnan(x):
        return feature["fill"]
    scaled = (x - feature["center"]) / feature["scale"]
    g = {
        "linear": scaled,
        "asinh": math.asinh(scaled),
        "equals": x == feature["center"],
        "missing": 0,
    }
    return feature["gain"] * g[feature["kind"]] + feature["shift"]


def warped(stages, k, u):
    if bend := stages["bends"] and stages["bends"][k]:
        x = (u - bend["pole"]) / bend["reach"]
        log = math.log(x) if x >= 0.25 else math.log(0.25) - (0.25 - x) / (0.5 - x)
        u = bend["gain"] * log + bend["shift"]
    return u + chebyshev(stages["splines"] and stages["splines"][k], u)


def chebyshev(coefficients, u):
    angle = math.acos(u / math.sqrt(2 + u * u))
    return sum(c * math.cos(n * angle) for n, c in enumerate(coefficients, 1))


def unwarped(stages, o, f):
    if unwarp := stages["unwarps"] and stages["unwarps"][o]:
        x = unwarp["rate"] * f + unwarp["shift"]
        held = min(x, unwarp["top"])
        return unwarp["pole"] + unwarp["reach"] * math.exp(held) * (1 + x - held)
    return f


class Reader:
    """Rows are dicts from column names to cells."""

    def __init__(self, document, size=None):
        self.document, self.root = document, []
        size = document["chosen"] if size is None else size
        (self.network,) = (entry for entry in document["front"] if len(entry["centers"]) == size)

    def raw(self, row):
        return [raw_number(column, row.get(column["name"])) for column in self.document["columns"]]

    def outputs(self, row):
        net, raw = self.network, self.raw(row)
        z = [feature_value(feature, raw) for feature in self.document["features"]]
        stages = net["coordinates"] or defaultdict(list)
        w = [warped(stages, k, u) for k, u in enumerate([z[k] for k in stages["read"]] or z)]
        z = [sum(a * b for a, b in zip(row, w, strict=True)) for row in stages["matrix"]] or w
        terms = list(zip([1, *w], net["trend"], strict=False))
        for center, radii, weights in zip(
            net["centers"], cycle(net["radii"]), net["weights"], strict=False
        ):
            axes = zip(z, center, radii * len(z) if len(radii) == 1 else radii, strict=True)
            s = sum(((x - c) / r) ** 2 for x, c, r in axes)
            terms.append((math.exp(-2 * s / (1 + math.sqrt(1 + net["roughness"] * s))), weights))
        y = [
            offset + scale * unwarped(stages, o, sum(term * factors[o] for term, factors in terms))
            for o, (offset, scale) in enumerate(zip(net["offset"], net["scale"], strict=True))
        ]
        if self.document["classes"] is None:
            return self.bounded(y)
        odds = [math.exp(value - max(y)) for value in y]
        return [odd / sum(odds) for odd in odds]

    def bounded(self, y):
        for o, (low, high) in enumerate(self.document.get("bounds", ())):
            y[o] = y[o] if low is None else max(y[o], low)
            y[o] = y[o] if high is None else min(y[o], high)
        return y

    def label(self, row):
        chances = self.outputs(row)
        return self.document["classes"]["labels"][chances.index(max(chances))]

    def novelty(self, row):
        support, raw = self.document["support"], self.raw(row)
        z = [feature_value(feature, raw) for feature in support["features"]]
        balls = zip(support["centers"], support["radii"], strict=True)
        unseen = any(math.isnan(raw[k]) for k in support["complete"]) or any(
            abs(raw[k] - value) > 1e-6 * abs(value) for k, value in support["constant"]
        )
        near = min(math.dist(z, center) / radius for center, radius in balls)
        ranges = zip(z, support.get("ranges", ()), strict=False)
        outs = [abs(2 * v - low - high) / (high - low) for v, (low, high) in ranges]
        return max(near, 1.5 * unseen, *(out for out in outs if out > 1))

    def variance(self, row):
        """The row's place u, and the posterior's variance there."""
        posterior, raw = self.document["posterior"], self.raw(row)
        stages = posterior["coordinates"]
        z = [feature_value(self.document["features"][k], raw) for k in stages["read"]]
        w = [warped(stages, k, x) for k, x in enumerate(z)]
        for k, bend in enumerate(stages["bends"]):
            if bend:
                w[k] += bend["gain"] * min(4 * (z[k] - bend["pole"]) / bend["reach"] - 1, 0)
        scaling = zip(w, posterior["center"], posterior["spread"], strict=True)
        u = [(x - center) / spread for x, center, spread in scaling]

        def kernel(a, b):
            s = sum((dot(axis, a) - dot(axis, b)) ** 2 for axis in stages["matrix"])
            profile = math.exp(-2 * s / (1 + math.sqrt(1 + posterior["roughness"] * s)))
            return profile + 1 + dot(a, b) / len(a)

        points = list(zip(*posterior["points"], strict=True))
        if not self.root:  # Cholesky's, a row at a time
            for point, noise in zip(points, posterior["noise"], strict=True):
                part = solved(self.root, [kernel(point, other) for other in points])
                own = kernel(point, point) * (1 + 4e-15 * math.sqrt(len(points))) + noise
                self.root.append([*part, math.sqrt(own - dot(part, part))])
        part = solved(self.root, [kernel(u, point) for point in points])
        return u, max(kernel(u, u) - dot(part, part), 4e-15 * kernel(u, u))

    def interval(self, row, coverage):
        net, (u, v), y = self.network, self.variance(row), self.outputs(row)
        lower, upper = [], []
        for o, c in enumerate(net["calibration"]):
            far = v * min(c["amplitude"], c["gain"] * (v / c["reach"]) ** 2)
            f, slope = (y[o] - net["offset"][o]) / net["scale"][o], 1
            if (
                e := net["coordinates"]
                and net["coordinates"]["unwarps"]
                and net["coordinates"]["unwarps"][o]
            ):
                power = max((f - e["pole"]) / e["reach"], 1e-3)
                held = min(power, math.exp(e["top"]))
                f = (math.log(held) + power / held - 1 - e["shift"]) / e["rate"]
                moved = f + min(max(c["center"] - f, -math.sqrt(far)), math.sqrt(far))
                steeper = max(held, math.exp(min(moved * e["rate"] + e["shift"], e["top"])))
                slope = steeper * e["reach"] * e["rate"]
            terms = zip(c["levels"], [*u, (f - c["center"]) / c["spread"]], strict=True)
            log = c["shift"] + sum(chebyshev(row, x) for row, x in terms)
            variance = math.exp(2 * min(max(log, -5), 5)) * (
                c["gain"] * v + c["misfit"] + c["noise"]
            )
            variance += far
            std = abs(net["scale"][o] * slope) * math.sqrt(variance)
            lower.append(y[o] - std * multiple(c["below"], coverage))
            upper.append(y[o] + std * multiple(c["above"], coverage))
        return self.bounded(lower), self.bounded(upper)


def dot(a, b):
    return sum(map(mul, a, b))


def solved(triangle, column):
    found = []
    for row, entry in zip(triangle, column, strict=False):
        found.append((entry - dot(row, found)) / row[-1])
    return found


def multiple(multiples, coverage):
    w, *knots = (NormalDist().inv_cdf((1 + c) / 2) for c in [coverage, *LEVELS])
    if (k := bisect_right(knots, w)) == len(knots):
        return multiples[-1] * w / knots[-1]
    share = (w - knots[k - 1]) / (knots[k] - knots[k - 1])
    return multiples[k - 1] * (1 - share) + multiples[k] * share
