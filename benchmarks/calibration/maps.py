"""Maps that engineers store in controllers, from physics and published formulas."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.optimize.elementwise import find_root
from scipy.stats import qmc

GAS, FARADAY, KELVIN = 8.314462618, 96485.33212, 273.15


class Map(NamedTuple):
    function: Callable[..., np.ndarray]
    ranges: tuple[tuple[float, float], ...]
    title: str
    unit: str

    def at(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(X, y) at these shares of each range."""
        low, high = np.transpose(self.ranges)
        X = low + shares * (high - low)
        return X, self.function(*X.T)

    def rows(self, count: int, seed: int, to_the_edges: bool = True) -> np.ndarray:
        """Shares: the corners and Halton points that crowd the edges, or uniform random ones."""
        d = len(self.ranges)
        if not to_the_edges:
            return np.random.default_rng(seed).random((count, d))
        inner = np.sin(np.pi / 2 * qmc.Halton(d, seed=seed).random(count - 2**d)) ** 2
        return np.vstack([list(product((0.0, 1.0), repeat=d)), inner])

    def grid(self) -> np.ndarray:
        """Shares on an even grid of 20,000 points or more, with its faces and corners."""
        d = len(self.ranges)
        axis = np.linspace(0, 1, (20_001, 201, 41, 17)[d - 1])
        return np.stack(np.meshgrid(*[axis] * d), axis=-1).reshape(-1, d)


def _root(excess: Callable[..., np.ndarray], low: float, high: float, *given) -> np.ndarray:
    return find_root(excess, (low, high), args=given).x


_TYPE_K_COLD = (
    *(0.0, 3.9450128025e-2, 2.3622373598e-5, -3.2858906784e-7, -4.9904828777e-9),
    *(-6.7509059173e-11, -5.7410327428e-13, -3.1088872894e-15, -1.0451609365e-17),
    *(-1.9889266878e-20, -1.6322697486e-23),
)
_TYPE_K_HOT = (
    *(-1.7600413686e-2, 3.8921204975e-2, 1.8558770032e-5, -9.9457592874e-8, 3.1840945719e-10),
    *(-5.6072844889e-13, 5.6075059059e-16, -3.2020720003e-19, 9.7151147152e-23, -1.2104721275e-26),
)


def thermocouple(millivolts):
    """The inverse of ITS-90's reference function for type K."""

    def excess(t, wanted):
        hot = polyval(t, _TYPE_K_HOT) + 0.1185976 * np.exp(-1.183432e-4 * (t - 126.9686) ** 2)
        return np.where(t < 0, polyval(t, _TYPE_K_COLD), hot) - wanted

    return _root(excess, -210.0, 1380.0, millivolts)


def battery(charge, celsius):
    """An NMC and graphite cell at 1C: the potentials of Chen et al. (2020), and Butler-Volmer."""
    x, y, t = 0.0279 + 0.8735 * charge, 0.9084 - 0.6423 * charge, celsius + KELVIN
    anode = 1.9793 * np.exp(-39.3631 * x) + 0.2482 - 0.0909 * np.tanh(29.8538 * (x - 0.1234))
    anode -= 0.04478 * np.tanh(14.9159 * (x - 0.2769)) + 0.0205 * np.tanh(30.4444 * (x - 0.6103))
    cathode = 4.4875 - 0.809 * y - 0.0428 * np.tanh(18.5138 * (y - 0.5542))
    cathode += 17.5842 * np.tanh(15.9308 * (y - 0.312)) - 17.7326 * np.tanh(15.789 * (y - 0.3117))
    cold = (1 / t - 1 / 298.15) / GAS
    drop = 0.05 * np.exp(15_000 * cold)
    for filled, load, energy in ((x, 1.1, 35_000), (y, 0.12, 17_800)):
        ratio = load * np.exp(energy * cold) / np.sqrt(filled * (1 - filled))
        drop += 2 * GAS * t / FARADAY * np.arcsinh(ratio)
    return 1000 * (cathode - anode - drop)


def carbon_dioxide(kelvin, megapascals):
    """The density above the critical temperature, by Peng and Robinson (1976)."""
    critical, pressure, acentric = 304.13, 7.3773e6, 0.22394
    kappa = polyval(acentric, (0.37464, 1.54226, -0.26992))
    a, b = 0.45724 * (GAS * critical) ** 2 / pressure, 0.0778 * GAS * critical / pressure

    def excess(n, t, p):
        alpha = (1 + kappa * (1 - np.sqrt(t / critical))) ** 2
        return GAS * t * n / (1 - b * n) - a * alpha * n**2 / (1 + 2 * b * n - (b * n) ** 2) - p

    return 0.04401 * _root(excess, 0.0, 0.99 / b, kelvin, 1e6 * megapascals)


def motor(direct, quadrature):
    """A reluctance motor's d-axis flux, with cross-saturation as in Hinkkanen et al. (2017)."""

    def excess(d, i_d, i_q):
        linear = 52.1 + 1120 / 3 * d**3
        q = (np.sqrt(linear**2 + 4 * 658 * i_q) - linear) / (2 * 658)
        return (17.4 + 373 * d**5 + 560 * abs(d) * q**2) * d - i_d

    return 1000 * _root(excess, -0.01, 1.0, direct, quadrature)


def compressor(tip_speed, flow, kelvin):
    """A radial stage's pressure ratio: Euler's work, less incidence and friction losses."""
    inlet = flow * kelvin / 288
    work = 0.9 * tip_speed**2 * (1 - 0.35 * inlet / tip_speed)
    losses = 0.5 * (0.5 * tip_speed - 1.5 * inlet) ** 2 + 0.6 * inlet**2 + 0.08 * tip_speed**2
    return (1 + (work - losses) / (1005 * kelvin)) ** 3.5


def radiator(air, coolant, air_celsius, coolant_celsius):
    """The heat that an unmixed cross-flow exchanger passes, by effectiveness and NTU."""
    viscosity = np.exp(2200 * (1 / (coolant_celsius + KELVIN) - 1 / 353))
    outside = 1500 * air**0.6 * ((air_celsius + KELVIN) / 293) ** 0.25
    conductance = 1 / (1 / outside + viscosity**0.47 / (5000 * coolant**0.8))
    least, most = np.sort([1005 * air, 3600 * coolant], axis=0)
    units, ratio = conductance / least, least / most
    effectiveness = -np.expm1(units**0.22 / ratio * np.expm1(-ratio * units**0.78))
    return effectiveness * least * (coolant_celsius - air_celsius) / 1000


def thermistor(share):
    """From a divider's reading, by Steinhart and Hart."""
    log = np.log(1e4 * share / (1 - share))
    return 1 / (1.129e-3 + 2.341e-4 * log + 8.775e-8 * log**3) - KELVIN


def titration(base):
    """The pH of a weak diprotic acid."""

    def excess(ph, added):
        h = 10.0**-ph
        charge = (1e-3 * h + 2e-9) / (h * h + 1e-3 * h + 1e-9)
        return 0.01 * (charge - added) + 1e-14 / h - h

    return _root(excess, 0.0, 14.0, base)


def turbine(speed_ratio, pitch):
    """A wind turbine's power coefficient, in Heier's form."""
    inverse = 1 / (speed_ratio + 0.08 * pitch) - 0.035 / (pitch**3 + 1)
    return 0.5176 * (116 * inverse - 0.4 * pitch - 5) * np.exp(-21 * inverse) + 0.0068 * speed_ratio


def pipe(reynolds, roughness):
    """Colebrook's friction factor."""

    def excess(x, reynolds, roughness):
        return x + 2 * np.log10(roughness / 3.7 + 2.51 * x / reynolds)

    return _root(excess, 1.0, 30.0, reynolds, roughness) ** -2


def solar_panel(volts, sun, celsius):
    """The current of the single-diode model."""
    t = celsius + KELVIN
    dark = 2e-9 * (t / 298) ** 3 * np.exp(13_000 * (1 / 298 - 1 / t))

    def excess(i, volts, light, dark, thermal):
        return light - dark * np.expm1((volts + 0.3 * i) / thermal) - (volts + 0.3 * i) / 300 - i

    return _root(excess, -30.0, 12.0, volts, 9 * sun, dark, 66 * GAS * t / FARADAY)


def tyre(slip, angle, load, grip):
    """The driving force under combined slip, by Pacejka's formula."""
    peak = grip * load * (1.1 - 0.03 * load)
    x = 12 / grip * slip
    pure = peak * np.sin(1.65 * np.arctan(x - 0.4 * (x - np.arctan(x))))
    return pure * np.cos(np.arctan(12 * angle / np.hypot(1, 10 * slip)))


REPORTED = {
    "thermocouple": Map(thermocouple, ((-5.891, 54.886),), "Type K thermocouple", "°C"),
    "battery": Map(battery, ((0.02, 1), (-10, 45)), "Battery voltage", "mV"),
    "carbon_dioxide": Map(carbon_dioxide, ((320, 450), (1, 20)), "Density of CO₂", "kg/m³"),
    "motor": Map(motor, ((0, 30), (0, 30)), "Motor flux", "mWb"),
    "compressor": Map(compressor, ((200, 480), (30, 140), (250, 320)), "Compressor", "ratio"),
    "radiator": Map(radiator, ((0.2, 3), (0.2, 2), (-20, 45), (60, 110)), "Radiator", "kW"),
}
DEVELOPMENT = {
    "thermistor": Map(thermistor, ((0.02, 0.97),), "Thermistor", "°C"),
    "titration": Map(titration, ((0, 1.98),), "Titration", "pH"),
    "turbine": Map(turbine, ((2, 13), (0, 15)), "Wind turbine", "share"),
    "pipe": Map(pipe, ((4e3, 1e6), (1e-5, 0.02)), "Pipe friction", "factor"),
    "solar_panel": Map(solar_panel, ((0, 34), (0.1, 1.1), (0, 60)), "Solar panel", "A"),
    "tyre": Map(tyre, ((0, 0.3), (0, 0.15), (2, 8), (0.5, 1.1)), "Tyre force", "kN"),
}
