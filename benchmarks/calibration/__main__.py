"""The worst error within 32, 64 and 128 stored numbers: python -m benchmarks.calibration

Every method learns the same 1,000 exact rows, and is judged on a fine grid. `--stated` compares
the front's `largest_error` with the truth, for default fits on 300 random rows.
"""

import argparse
import re
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.calibration.maps import DEVELOPMENT, REPORTED, Map
from benchmarks.calibration.peers import polynomial_error, sparse_error, table_error
from benchmarks.tables import RESULTS, geometric_mean, print_table, store, timed
from rbfront import RBFRegressor
from rbfront.report.canvas import BLUE, GREY, ORANGE, canvas

BUDGETS, ROWS, RANDOM_ROWS = (32, 64, 128), 1000, 300
FLOOR = 1e-6  # Of a map's range. No sensor or float has digits under it.
ERRORS, STATED = RESULTS / "calibration.csv", RESULTS / "calibration_stated.csv"
PICTURE = Path(__file__).parents[2] / "docs" / "images" / "calibration.png"
MAPS, PEERS = REPORTED | DEVELOPMENT, ["table", "polynomial"]


def measure(name: str, law: Map) -> None:
    shares, grid = law.rows(ROWS, seed=0), law.grid()
    (X, y), (points, truth) = law.at(shares), law.at(grid)
    for budget in BUDGETS:
        estimator = RBFRegressor(loss="worst", max_params=budget, random_state=0)
        model, seconds = timed(estimator.fit, X, y)
        single = model.export("c", precision="single", tolerance=1.0, X=points[::7])
        row = {
            "map": name,
            "budget": budget,
            "n_params": model.model_.member.n_params,
            "rbfront": abs(model.predict(points) - truth).max(),
            "stated": model.model_.member.errors["largest_error"],
            "table": table_error((shares, y), (grid, truth), budget),
            "polynomial": polynomial_error((shares, y), (grid, truth), budget),
            "sparse": sparse_error((shares, y), (grid, truth), budget),
            "float": float(re.findall(r"\d\.\d\de[-+]\d+", single)[0]) * y.std(),
            "range": np.ptp(truth),
            "seconds": seconds,
        }
        store(ERRORS, row, ["map", "budget"])


def measure_stated(name: str, law: Map) -> None:
    """Within the rows' ranges, and where the model does not say that it extrapolates."""
    shares = law.rows(RANDOM_ROWS, seed=0, to_the_edges=False)
    model = RBFRegressor(random_state=0).fit(*law.at(shares))
    points, truth = law.at(shares.min(axis=0) + law.grid() * np.ptp(shares, axis=0))
    inside = ~model.is_extrapolating(points)
    for member in model.front_:
        misses = abs(member.network.predict(points) - truth)
        row = {"map": name, "n_units": member.n_units, "stated": member.errors["largest_error"]}
        row |= {"inside": misses[inside].max(), "anywhere": misses.max()}
        store(STATED, row, ["map", "n_units"])


def summarise(names: list[str]) -> pd.DataFrame:
    table = pd.read_csv(ERRORS).set_index("map").loc[names].reset_index()
    table["ratio"] = _ratios(table, table["rbfront"], PEERS)
    print_table("Worst errors", table)
    ratios = {f"{budget} numbers": part["ratio"] for budget, part in table.groupby("budget")}
    ratios |= {
        "all": table["ratio"],
        "all, with no floor": _ratios(table, table["rbfront"], PEERS, floor=0),
        "all, with a float's error added": _ratios(table, table["rbfront"] + table["float"], PEERS),
        "all, with sparse polynomials": _ratios(table, table["rbfront"], [*PEERS, "sparse"]),
    }
    means = [(label, geometric_mean(values)) for label, values in ratios.items()]
    print_table("Over the best peer's", pd.DataFrame(means, columns=["at", "geometric mean"]))
    met = {"worst-case fits": table["rbfront"] / table["stated"]}
    if STATED.exists():
        fronts = pd.read_csv(STATED).query("map in @names")
        met |= {
            f"default fronts, {at}": fronts[at] / fronts.stated for at in ("inside", "anywhere")
        }
    spreads = pd.DataFrame({k: v.describe(percentiles=[0.5, 0.9]) for k, v in met.items()}).T
    print_table("True over stated", spreads.drop(columns=["mean", "std"]).reset_index(names="of"))
    return table


def _ratios(
    table: pd.DataFrame, ours: pd.Series, peers: list[str], floor: float = FLOOR
) -> pd.Series:
    least = floor * table["range"]
    return np.maximum(ours, least) / np.maximum(table[peers].min(axis=1), least)


def draw(table: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(10, 6), layout="constrained")
    figure.get_layout_engine().set(wspace=0.05, hspace=0.06, w_pad=0.1, h_pad=0.08)
    lines = {"table": ("Lookup table", GREY, "s"), "polynomial": ("Chebyshev", ORANGE, "^")}
    lines["sparse"] = "Chebyshev, with its terms picked freely", "#f2b988", "v"
    lines["rbfront"] = "rbfront", BLUE, "o"
    for k, (name, part) in enumerate(table.groupby("map", sort=False)):
        law, ax = MAPS[name], canvas(figure.add_subplot(2, 3, k + 1))
        for column, (label, color, marker) in lines.items():
            ax.loglog(part["budget"], part[column], color=color, marker=marker, label=label)
        inputs = f"{len(law.ranges)} input{'s' * (len(law.ranges) > 1)}"
        ax.set_title(f"{law.title}, {inputs}", loc="left", weight="bold", size=11)
        ax.set_ylabel(f"Worst error ({law.unit})")
        ax.set_xlabel("Stored numbers" if k >= 3 else "")
        ax.set_xticks(BUDGETS, map(str, BUDGETS))
        ax.set_xticks([], minor=True)
    figure.legend(
        *ax.get_legend_handles_labels(), loc="outside upper right", ncols=4, frameon=False
    )
    figure.savefig(path, dpi=140)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--maps", nargs="+", choices=MAPS, default=list(REPORTED))
    parser.add_argument("--stated", action="store_true", help="measure default fits instead")
    parser.add_argument("--stored", action="store_true", help="measure nothing")
    options = parser.parse_args()
    for name in [] if options.stored else options.maps:
        (measure_stated if options.stated else measure)(name, MAPS[name])
    table = summarise(options.maps)
    if options.maps == list(REPORTED):
        draw(table, PICTURE)


if __name__ == "__main__":
    main()
