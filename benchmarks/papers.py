"""The two papers' published figures, and how to score a front against them.

González, Rojas, Ortega, Pomares, Fernández and Díaz (2003), doi 10.1109/TNN.2003.820657.
Yu and He, Training radial basis function networks with differential evolution.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import mean_absolute_error, mean_squared_error, root_mean_squared_error

from benchmarks.tables import geometric_mean
from rbfront.datasets import ReferenceProblem, load_problem, nrmse

Measure = Callable[[np.ndarray, np.ndarray], float]  # Of the true and the predicted values.


class Figure(NamedTuple):
    """An error over a paper's repeated runs."""

    mean: float
    deviation: float
    minimum: float | None = None
    maximum: float | None = None


class ClassifierFigure(NamedTuple):
    n_units: int
    accuracy: float


# González, Table II: the best network's training NRMSE on dick, by mutation operator.
OPERATORS = {
    "LRM": Figure(0.0186, 0.0022, 0.0150, 0.0219),
    "LOLSM": Figure(0.0507, 0.0159, 0.0316, 0.0753),
    "LSVDM": Figure(0.0481, 0.0253, 0.0208, 0.0864),
    "GOLSM": Figure(0.0178, 0.0173, 0.0039, 0.0510),
    "GSVDM": Figure(0.0192, 0.0141, 0.0013, 0.0392),
    "GOLSM + GSVDM": Figure(0.0039, 0.0031, 0.0002, 0.0093),
}

# Tables III to VII, IX and X: the 71 test errors, by problem and number of units.
PUBLISHED = {
    "dick": {
        3: Figure(0.3455, 0.0),
        4: Figure(0.1415, 0.0390),
        5: Figure(0.0797, 0.0023),
    },
    "wm1": {
        2: Figure(0.0171, 0.0018),
        3: Figure(0.0134, 0.0011),
        4: Figure(0.0004, 0.0002),
        5: Figure(6.8e-5, 5.7e-5),
    },
    "wm2": {
        3: Figure(0.1169, 4.0e-5),
        4: Figure(0.0200, 0.0237),
        5: Figure(0.0143, 0.0173),
        6: Figure(0.0049, 0.0023),
    },
    "f5": {
        6: Figure(0.2864, 4.6e-5),
        7: Figure(0.1705, 0.1237),
        8: Figure(0.1170, 0.0852),
        9: Figure(0.0738, 0.0681),
        10: Figure(0.0689, 0.0517),
        11: Figure(0.0422, 0.0207),
        12: Figure(0.0285, 0.0109),
        13: Figure(0.0235, 0.0008),
        14: Figure(0.0216, 0.0055),
        15: Figure(0.0175, 0.0059),
        16: Figure(0.0168, 0.0096),
        17: Figure(0.0154, 8.5e-5),
        18: Figure(0.0138, 0.0054),
        19: Figure(0.0121, 0.0038),
    },
    "f7": {
        4: Figure(0.3433, 0.0002),
        5: Figure(0.2639, 0.0002),
        6: Figure(0.2019, 0.0243),
        7: Figure(0.1426, 0.0190),
        8: Figure(0.1306, 0.0189),
        9: Figure(0.1086, 0.0316),
        10: Figure(0.0780, 0.0080),
        11: Figure(0.0711, 0.0093),
        12: Figure(0.0608, 0.0165),
        13: Figure(0.0590, 0.0103),
        14: Figure(0.0557, 0.0141),
        15: Figure(0.0493, 0.0057),
        16: Figure(0.0474, 0.0062),
        17: Figure(0.0443, 0.0032),
        18: Figure(0.0393, 0.0024),
        19: Figure(0.0324, 0.0050),
    },
    "mg6": {
        4: Figure(0.0151, 0.0019),
        5: Figure(0.0120, 0.0026),
        6: Figure(0.0090, 0.0014),
        7: Figure(0.0075, 0.0009),
        8: Figure(0.0064, 0.0012),
        9: Figure(0.0060, 0.0010),
        10: Figure(0.0055, 0.0010),
        11: Figure(0.0049, 0.0010),
        12: Figure(0.0047, 0.0009),
        13: Figure(0.0043, 0.0011),
        14: Figure(0.0045, 0.0007),
        15: Figure(0.0039, 0.0002),
        16: Figure(0.0036, 0.0006),
        17: Figure(0.0034, 0.0003),
        18: Figure(0.0032, 0.0007),
        19: Figure(0.0030, 0.0006),
        20: Figure(0.0029, 0.0006),
    },
    "mg85": {
        13: Figure(0.2003, 0.0178),
        14: Figure(0.1977, 0.0164),
        15: Figure(0.1635, 0.0401),
        16: Figure(0.1507, 0.0193),
        17: Figure(0.1467, 0.0178),
        18: Figure(0.1297, 0.0175),
        19: Figure(0.1188, 0.0131),
        20: Figure(0.1268, 0.0174),
        21: Figure(0.1187, 0.0104),
        22: Figure(0.1042, 0.0135),
        23: Figure(0.1012, 0.0132),
        24: Figure(0.0989, 0.0063),
        25: Figure(0.0901, 0.0066),
    },
}

# Tables III to V give a second error: its measure, and its figures by number of units.
# Table III's MSE appears to be that of the training rows.
SECOND_MEASURE: dict[str, Measure] = {
    "dick": mean_squared_error,
    "wm1": mean_absolute_error,
    "wm2": mean_absolute_error,
}
SECOND_PUBLISHED = {
    "dick": {
        3: Figure(5.57, 0.0),
        4: Figure(0.99, 0.49),
        5: Figure(0.30, 0.02),
    },
    "wm1": {
        2: Figure(0.0057, 0.0007),
        3: Figure(0.0042, 0.0005),
        4: Figure(0.0001, 5.4e-5),
        5: Figure(2.1e-5, 1.8e-5),
    },
    "wm2": {
        3: Figure(0.0582, 0.0003),
        4: Figure(0.0107, 0.0111),
        5: Figure(0.0068, 0.0068),
        6: Figure(0.0028, 0.0013),
    },
}

# Table VIII: training and test NRMSE on noisy f5, by number of units.
NOISY_F5 = {
    2: (Figure(0.9118, 0.0, 0.9118), Figure(0.8922, 0.0, 0.8922)),
    3: (Figure(0.7385, 0.0, 0.7385), Figure(0.7014, 0.0, 0.7014)),
    4: (Figure(0.6423, 0.0, 0.6423), Figure(0.6013, 0.0, 0.6013)),
    5: (Figure(0.5518, 0.0099, 0.5435), Figure(0.5027, 0.0072, 0.4967)),
    6: (Figure(0.4137, 0.0, 0.4137), Figure(0.3044, 0.0, 0.3044)),
    7: (Figure(0.3740, 0.0294, 0.3237), Figure(0.2401, 0.0795, 0.0985)),
    8: (Figure(0.3405, 0.0277, 0.3200), Figure(0.1763, 0.0619, 0.1054)),
    9: (Figure(0.3256, 0.0060, 0.3205), Figure(0.1410, 0.0357, 0.1047)),
    10: (Figure(0.3208, 0.0065, 0.3123), Figure(0.1852, 0.0955, 0.1186)),
    11: (Figure(0.3167, 0.0030, 0.3145), Figure(0.1902, 0.0445, 0.1304)),
    12: (Figure(0.3140, 0.0022, 0.3117), Figure(0.7012, 1.0595, 0.1314)),
    13: (Figure(0.3127, 0.0038, 0.3085), Figure(0.2361, 0.0897, 0.1332)),
    14: (Figure(0.3081, 0.0042, 0.3026), Figure(0.4082, 0.2698, 0.1498)),
    15: (Figure(0.3065, 0.0051, 0.2992), Figure(0.2333, 0.0990, 0.1566)),
    16: (Figure(0.3042, 0.0053, 0.2982), Figure(0.4449, 0.4624, 0.1738)),
    17: (Figure(0.3034, 0.0020, 0.3020), Figure(0.2493, 0.0732, 0.1586)),
    18: (Figure(0.3010, 0.0050, 0.2942), Figure(0.4500, 0.3662, 0.2202)),
    19: (Figure(0.2992, 0.0022, 0.2967), Figure(0.8283, 0.4047, 0.4745)),
}

# Yu and He, Table I: means over 20 random 60/40 splits, and the generations that DE was given.
YU_HE = {
    "iris": {"de": ClassifierFigure(6, 0.9733), "newrb": ClassifierFigure(9, 0.7937)},
    "wine": {"de": ClassifierFigure(20, 0.9631), "newrb": ClassifierFigure(58, 0.9283)},
    "new_thyroid": {"de": ClassifierFigure(15, 0.9444), "newrb": ClassifierFigure(26, 0.5188)},
    "glass": {"de": ClassifierFigure(27, 0.8620), "newrb": ClassifierFigure(87, 0.7857)},
}
YU_HE_GENERATIONS = {"iris": 100, "wine": 150, "new_thyroid": 200, "glass": 200}


def published_sizes(name: str) -> list[int]:
    """Return the numbers of units in a problem's table, smallest first."""
    return list(NOISY_F5 if name == "noisy_f5" else PUBLISHED[name])


def paper_problem(
    name: str, data: Path, seed: int = 0, *, integrated: bool = False
) -> tuple[ReferenceProblem, Measure]:
    """Return a problem's rows, and the error measure of its table.

    Mackey-Glass rows come from mgdata.dat in `data`, as in the paper, or with
    `integrated` from the package's own integrator.
    """
    from_file = name in ("mg6", "mg85") and not integrated
    series = np.loadtxt(Path(data) / "mgdata.dat", usecols=1) if from_file else None
    return load_problem(name, seed, series), root_mean_squared_error if name == "mg6" else nrmse


def score_front(
    model: Any, sizes: Sequence[int], X: np.ndarray, y: np.ndarray, measure: Measure
) -> dict[int, float]:
    """Return a fitted estimator's error on the given rows at each of `sizes`.

    The smaller network with the least training error stands in for a size that the front lacks.
    """
    train_errors = model.front_.to_frame().set_index("n_units")["train_error"]
    errors = {}
    for size in sizes:
        within = train_errors[train_errors.index <= size]
        if within.empty:
            raise ValueError(f"The front has no network of {size} units or fewer.")
        n_units = size if size in within.index else within.idxmin()
        errors[size] = float(measure(y, model.select(n_units=int(n_units)).predict(X)))
    return errors


def gain(name: str, mean_errors: Mapping[int, float]) -> float:
    """Return the published mean error over ours, as a geometric mean over a problem's rows."""
    return geometric_mean([row.mean / mean_errors[size] for size, row in PUBLISHED[name].items()])
