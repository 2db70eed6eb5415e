"""The customary test functions of two fidelities, as the mf2 collection defines them.

They come from Forrester and others (2007), Xiong, Qian and Wu (2013), Dong and others (2015) and
Park, Haftka and Kim (2017).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.simulators import SIMULATORS, borehole, branin

Function = Callable[..., np.ndarray]


class Pair(NamedTuple):
    dear: Function
    cheap: Function
    box: list[tuple[float, float]]


def forrester(x: np.ndarray) -> np.ndarray:
    return (6 * x - 2) ** 2 * np.sin(12 * x - 4)


def bohachevsky(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a**2 + 2 * b**2 - 0.3 * np.cos(3 * np.pi * a) - 0.4 * np.cos(4 * np.pi * b) + 0.7


def booth(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a + 2 * b - 7) ** 2 + (2 * a + b - 5) ** 2


def himmelblau(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a**2 + b - 11) ** 2 + (b**2 + a - 7) ** 2


def camel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return 4 * a**2 - 2.1 * a**4 + a**6 / 3 + a * b - 4 * b**2 + 4 * b**4


def currin(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    ratio = np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    return -np.expm1(-0.5 / b.clip(1e-8)) * ratio


def blurred_currin(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.mean([currin(a + i, b + j) for i in (-0.05, 0.05) for j in (-0.05, 0.05)], axis=0)


def park_a(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    return (np.sqrt(a**2 + (b + c**2) * d) - a) / 2 + (a + 3 * d) * np.exp(1 + np.sin(c))


def cheap_park_a(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    return (1 + np.sin(a) / 10) * park_a(a, b, c, d) - 2 * a + b**2 + c**2 + 0.5


def park_b(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    return 2 / 3 * np.exp(a + b) - d * np.sin(c) + c


def _hartmann_exponents(x: tuple[np.ndarray, ...]) -> np.ndarray:
    sharpness = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centers = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return -np.vecdot((np.transpose(x)[:, None] - np.divide(centers, 1e4)) ** 2, sharpness)


def hartmann(*x: np.ndarray) -> np.ndarray:
    return -(2.58 + np.exp(_hartmann_exponents(x)) @ [1, 1.2, 3, 3.2]) / 1.94


def cheap_hartmann(*x: np.ndarray) -> np.ndarray:
    bumps = np.exp(-4) * (1 + (_hartmann_exponents(x) + 4) / 9) ** 9
    return -(2.58 + bumps @ [0.5, 0.5, 2, 4]) / 1.94


def cheap_borehole(*x: np.ndarray) -> np.ndarray:
    rw, r, tu, hu, tl, hl, length, kw = x
    return 5 * tu * (hu - hl) / (np.log(r / rw) * (1.5 + tu / tl) + 2 * length * tu / (rw**2 * kw))


PAIRS = {
    "forrester": Pair(forrester, lambda x: forrester(x) / 2 + 10 * x - 10, [(0, 1)]),
    "bohachevsky": Pair(
        bohachevsky, lambda a, b: bohachevsky(0.7 * a, b) + a * b - 12, [(-5, 5)] * 2
    ),
    "booth": Pair(booth, lambda a, b: booth(0.4 * a, b) + 1.7 * a * b - a + 2 * b, [(-10, 10)] * 2),
    "branin": Pair(
        lambda a, b: branin(a, b) - 22.5 * b,
        lambda a, b: branin(0.7 * a, 0.7 * b) - 15.75 * b + 20 * (0.9 + a) ** 2 - 50,
        [(-5, 10), (0, 15)],
    ),
    "camel": Pair(camel, lambda a, b: camel(0.7 * a, 0.7 * b) + a * b - 15, [(-2, 2)] * 2),
    "currin": Pair(currin, blurred_currin, [(0, 1)] * 2),
    "himmelblau": Pair(
        himmelblau, lambda a, b: himmelblau(0.5 * a, 0.8 * b) + b**3 - (a + 1) ** 2, [(-4, 4)] * 2
    ),
    "park_a": Pair(park_a, cheap_park_a, [(0, 1)] * 4),
    "park_b": Pair(park_b, lambda *x: 1.2 * park_b(*x) - 1, [(0, 1)] * 4),
    "hartmann": Pair(hartmann, cheap_hartmann, [(0.1, 1)] * 6),
    "borehole": Pair(borehole, cheap_borehole, list(SIMULATORS["borehole"].ranges.values())),
}
