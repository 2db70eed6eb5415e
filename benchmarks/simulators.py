"""Standard test functions for surrogate models, each on its customary box of inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import qmc


@dataclass(frozen=True)
class Simulator:
    """A function of one array an input, and the inputs' ranges in the order of its arguments."""

    function: Callable[..., np.ndarray]
    ranges: dict[str, tuple[float, float]]

    def run(self, unit_points: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
        """Return the inputs and the output at points given in the unit cube."""
        points = qmc.scale(unit_points, *zip(*self.ranges.values(), strict=True))
        inputs = pd.DataFrame(points, columns=list(self.ranges))
        return inputs, pd.Series(self.function(*points.T), name="output")


def branin(x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    valley = x2 - 5.1 * x1**2 / (4 * np.pi**2) + 5 * x1 / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x1) + 10


def ishigami(x1: np.ndarray, x2: np.ndarray, x3: np.ndarray) -> np.ndarray:
    return np.sin(x1) * (1 + 0.1 * x3**4) + 7 * np.sin(x2) ** 2


def friedman(*x: np.ndarray) -> np.ndarray:
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def otl_circuit(*inputs: np.ndarray) -> np.ndarray:
    """Midpoint voltage of a push-pull amplifier without an output transformer."""
    rb1, rb2, rf, rc1, rc2, gain = inputs
    base_voltage = 12 * rb2 / (rb1 + rb2)
    load = gain * (rc2 + 9)
    return ((base_voltage + 0.74) * load + 11.35 * rf + 0.74 * rf * load / rc1) / (load + rf)


def piston(*inputs: np.ndarray) -> np.ndarray:
    """Seconds that a piston takes for one cycle."""
    mass, area, gas_volume, spring, pressure, ambient, gas_temperature = inputs
    force = pressure * area + 19.62 * mass - spring * gas_volume / area
    energy = pressure * gas_volume * ambient / gas_temperature
    volume = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * energy) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * energy / volume**2))


def borehole(*inputs: np.ndarray) -> np.ndarray:
    """Flow of water through a borehole between two aquifers."""
    rw, r, tu, hu, tl, hl, length, kw = inputs
    log_ratio = np.log(r / rw)
    resistance = log_ratio * (1 + tu / tl) + 2 * length * tu / (rw**2 * kw)
    return 2 * np.pi * tu * (hu - hl) / resistance


def robot_arm(*inputs: np.ndarray) -> np.ndarray:
    """Reach of a plane arm, from the lengths and then the angles of its four segments."""
    lengths, headings = np.array(inputs[:4]), np.cumsum(inputs[4:], axis=0)
    return np.abs(np.sum(lengths * np.exp(1j * headings), axis=0))


def wing_weight(*inputs: np.ndarray) -> np.ndarray:
    """Weight of a light aircraft's wing."""
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = inputs
    cosine = np.cos(np.radians(sweep))
    structure = 0.036 * area**0.758 * fuel**0.0035 * pressure**0.006 * taper**0.04
    structure *= (aspect / cosine**2) ** 0.6 * (100 * thickness / cosine) ** -0.3
    return structure * (load * gross) ** 0.49 + area * paint


def _alike(prefix: str, count: int, low: float, high: float) -> dict[str, tuple[float, float]]:
    return {f"{prefix}{number}": (low, high) for number in range(1, count + 1)}


SIMULATORS = {
    "branin": Simulator(branin, {"x1": (-5, 10), "x2": (0, 15)}),
    "ishigami": Simulator(ishigami, _alike("x", 3, -np.pi, np.pi)),
    "friedman": Simulator(friedman, _alike("x", 5, 0, 1)),
    "otl_circuit": Simulator(
        otl_circuit,
        {
            "rb1": (50, 150),
            "rb2": (25, 70),
            "rf": (0.5, 3),
            "rc1": (1.2, 2.5),
            "rc2": (0.25, 1.2),
            "gain": (50, 300),
        },
    ),
    "piston": Simulator(
        piston,
        {
            "mass": (30, 60),
            "area": (0.005, 0.02),
            "gas_volume": (0.002, 0.01),
            "spring": (1000, 5000),
            "pressure": (90_000, 110_000),
            "ambient": (290, 296),
            "gas_temperature": (340, 360),
        },
    ),
    "borehole": Simulator(
        borehole,
        {
            "rw": (0.05, 0.15),
            "r": (100, 50_000),
            "tu": (63_070, 115_600),
            "hu": (990, 1110),
            "tl": (63.1, 116),
            "hl": (700, 820),
            "length": (1120, 1680),
            "kw": (9855, 12_045),
        },
    ),
    "robot_arm": Simulator(robot_arm, _alike("length", 4, 0, 1) | _alike("angle", 4, 0, 2 * np.pi)),
    "wing_weight": Simulator(
        wing_weight,
        {
            "area": (150, 200),
            "fuel": (220, 300),
            "aspect": (6, 10),
            "sweep": (-10, 10),
            "pressure": (16, 45),
            "taper": (0.5, 1),
            "thickness": (0.08, 0.18),
            "load": (2.5, 6),
            "gross": (1700, 2500),
            "paint": (0.025, 0.08),
        },
    ),
}

# Every varying scalar function of uqtestfuns 0.7.0 with 2 to 10 inputs
FUNCTIONS = (
    *("Ackley", "Alemazkoor2D", "Borehole", "BratleyA", "BratleyB", "BratleyC", "BratleyD"),
    *("CantileverBeam2D", "Cheng2D", "ConvexFailDomain", "DampedOscillator", "Dette8D"),
    *("DetteCurved", "DetteExp", "Flood", "FourBranch", "Franke1", "Franke2", "Franke3"),
    *("Franke4", "Franke5", "Franke6", "Friedman10D", "Friedman6D", "GaytonHat", "GenzContinuous"),
    *("GenzCornerPeak", "GenzDiscontinuous", "GenzGaussian", "GenzOscillatory", "GenzProductPeak"),
    *("HyperSphere", "Ishigami", "LimNonPoly", "LimPoly", "LinkletterDecCoeffs"),
    *("LinkletterLinear", "LinkletterSine", "McLainS1", "McLainS2", "McLainS3", "McLainS4"),
    *("McLainS5", "Moon3D", "MorrisM", "OTLCircuit", "Piston", "Portfolio3D", "RSCircularBar"),
    *("RSCircularPipeCrack", "RSDampedOscillator", "RSQuadratic", "RSSpeedReducerShaft"),
    *("RobotArm", "Rosenbrock", "SaltelliLinear", "SobolG", "SobolGStar", "SobolLevitan"),
    *("SolarCell", "Sulfur", "UndampedOscillator", "Webster2D", "WingWeight"),
)


def run_function(name: str, design: Callable[[int], np.ndarray]) -> tuple[pd.DataFrame, pd.Series]:
    """Run one of `FUNCTIONS` at a design in the unit cube, mapped through its own distributions."""
    import uqtestfuns

    free = name in uqtestfuns.list_functions(input_dimension="M", tabulate=False)
    function = uqtestfuns.create(name, input_dimension=4 if free else None)
    points = function.prob_input.transform_from(design(function.input_dimension), (0.0, 1.0))
    inputs = pd.DataFrame(points).add_prefix("x")
    return inputs, pd.Series(np.ravel(function(points)), name="output")
