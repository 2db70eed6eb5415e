"""Measure every speed figure, side by side with its peer. Run nothing else meanwhile.

A ratio is the peer's figure over ours, so more is better. All parts take about twenty minutes.
"""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from benchmarks.speed import (
    cluster,
    exports,
    features,
    fitting,
    growth,
    predicting,
    published,
    scale,
    startup,
)
from benchmarks.speed.timing import Row
from benchmarks.tables import argument_parser, print_table

PARTS = (
    "simulators",
    "tables",
    "growth",
    "features",
    "predicting",
    "scale",
    "startup",
    "published",
    "exports",
    "cluster",
)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--evorbf-python", type=Path, metavar="PATH", help="a Python with evorbf")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # Such as that of each capped fit
    parts: dict[str, Callable[[], Iterable[Row]]] = {
        "simulators": lambda: fitting.simulators(options.data),
        "tables": lambda: fitting.tables(options.data),
        "growth": growth.measure,
        "features": features.measure,
        "predicting": lambda: predicting.measure(options.data),
        "scale": scale.measure,
        "startup": startup.measure,
        "published": lambda: published.measure(options.evorbf_python),
        "exports": exports.measure,
        "cluster": cluster.measure,
    }
    for name in options.only:
        table = pd.DataFrame(parts[name]())
        verdicts = (table["ratio"] >= table["target"]).map({True: "yes", False: "NO"})
        table["met"] = verdicts.where(table[["ratio", "target"]].notna().all(axis=1))
        print_table(name.capitalize(), table.dropna(axis=1, how="all"))


if __name__ == "__main__":
    main()
