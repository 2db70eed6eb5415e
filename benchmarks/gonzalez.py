"""Regenerate Tables II to X of González et al. (2003) with MOEA, and plot them.

Figures are over 5 seeds, and over 30 for Table II. Fitting takes about 7 minutes of one core.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from benchmarks.papers import (
    NOISY_F5,
    OPERATORS,
    PUBLISHED,
    SECOND_MEASURE,
    SECOND_PUBLISHED,
    Figure,
    gain,
    paper_problem,
    published_sizes,
    score_front,
)
from benchmarks.tables import RESULTS, argument_parser, print_table, timed
from rbfront import RBFRegressor
from rbfront.search import MOEA

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SEEDS, OPERATOR_SEEDS = 5, 30
TABLES = {
    "dick": "III",
    "wm1": "IV",
    "wm2": "V",
    "f5": "VI",
    "f7": "VII",
    "noisy_f5": "VIII",
    "mg6": "IX",
    "mg85": "X",
}
# The same two problems on the package's own Mackey-Glass series, in place of mgdata.dat.
INTEGRATED = ("mg6 integrated", "mg85 integrated")
FILES = "gonzalez_fronts.csv", "gonzalez_operators.csv", "gonzalez_convergence.csv"


def front_errors(label: str, data: Path, seed: int) -> pd.DataFrame:
    """Fit one problem once, and return a row for each size in its table."""
    name = label.split()[0]
    problem, measure = paper_problem(name, data, seed, integrated=label in INTEGRATED)
    train, test = (problem.X_train, problem.y_train), (problem.X_test, problem.y_test)
    sizes = published_sizes(name)
    model = RBFRegressor(
        "moea", min_units=sizes[0], max_units=sizes[-1], cv=None, random_state=seed
    )
    _, seconds = timed(model.fit, *train)
    errors = {
        "train": score_front(model, sizes, *train, measure),
        "test": score_front(model, sizes, *test, measure),
    }
    if name in SECOND_MEASURE:
        rows = train if name == "dick" else test
        errors["second"] = score_front(model, sizes, *rows, SECOND_MEASURE[name])
    table = pd.DataFrame(errors).rename_axis("units").reset_index()
    return table.assign(problem=label, seed=seed, seconds=seconds)


def convergence(operator: str, data: Path, seed: int) -> pd.DataFrame:
    """Section V's experiment: the least training NRMSE so far, by generation."""
    problem, _ = paper_problem("dick", data)
    search = MOEA(30, 100, operator.split(" + "), local_steps=0, final_steps=0)
    model = RBFRegressor(search, min_units=7, max_units=7, cv=None, random_state=seed)
    history = model.fit(problem.X_train, problem.y_train).history_
    error = history["train_error"] / problem.y_train.std()
    return history[["generation"]].assign(operator=operator, seed=seed, error=error)


def fit_and_store(data: Path, output_folder: Path) -> None:
    output_folder.mkdir(parents=True, exist_ok=True)

    def write(name: str, table: pd.DataFrame) -> None:
        table.to_csv(output_folder / name, index=False, float_format="%.5g")

    seeds = range(OPERATOR_SEEDS)
    curves = pd.concat(convergence(op, data, seed) for op in OPERATORS for seed in seeds)
    write(FILES[1], curves.query("generation == 100").drop(columns="generation"))
    by_generation = curves.groupby(["operator", "generation"], sort=False)["error"]
    write(FILES[2], by_generation.agg(["mean", "min", "max"]).reset_index())
    fronts = []
    for label in (*TABLES, *INTEGRATED):
        fronts += [front_errors(label, data, seed) for seed in range(SEEDS)]
        write(FILES[0], pd.concat(fronts))


def spread(mean: float, deviation: float) -> str:
    # Equal errors can have a deviation of rounding alone.
    return f"{mean:.4g} ± {deviation if deviation > 1e-12 * mean else 0:.2g}"


def reaches(mean: float, published: Figure) -> bool:
    """Whether a mean is within one published deviation, or within 5%, of the paper's, or lower."""
    return mean <= max(published.mean + published.deviation, 1.05 * published.mean)


def operator_rows(finals: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for operator, paper in OPERATORS.items():
        ours = finals.loc[finals["operator"] == operator, "error"]
        yield {
            "operator": operator,
            "ours": spread(ours.mean(), ours.std()),
            "min": ours.min(),
            "median": ours.median(),
            "max": ours.max(),
            "published": spread(*paper[:2]),
            "published min": paper.minimum,
            "published max": paper.maximum,
        }


def size_rows(name: str, runs: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for size, ours in runs.groupby("units"):
        row = {"units": size}
        if name == "noisy_f5":
            columns = zip(("train", "test"), ("train", "test"), NOISY_F5[size], strict=True)
        else:
            columns = [("test", "RMSE" if name == "mg6" else "NRMSE", PUBLISHED[name][size])]
        if name in SECOND_PUBLISHED:
            second = "training MSE" if name == "dick" else "MAE"
            columns = [*columns, ("second", second, SECOND_PUBLISHED[name][size])]
        for column, title, paper in columns:
            row[title] = spread(ours[column].mean(), ours[column].std())
            row[f"published {title}"] = spread(*paper[:2])
            if paper.minimum is not None:
                row[f"least {title}"] = f"{ours[column].min():.4g} ({paper.minimum:.4g})"
        yield row


def summary_rows(fronts: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for label, runs in fronts.query("problem != 'noisy_f5'").groupby("problem", sort=False):
        name, means = label.split()[0], runs.groupby("units")["test"].mean()
        missed = [size for size, row in PUBLISHED[name].items() if not reaches(means[size], row)]
        yield {
            "problem": label,
            "gain": gain(name, means),
            "rows reached": f"{len(means) - len(missed)} of {len(means)}",
            "sizes missed": ", ".join(map(str, missed)) or None,
            "seconds a fit": runs["seconds"].mean(),
        }


def plot_fronts(fronts: pd.DataFrame, path: Path) -> None:
    canvas = Canvas(figsize=(11, 5), layout="constrained")
    for ax, name in zip(canvas.subplots(2, 4).flat, TABLES, strict=True):
        ours = fronts[fronts["problem"] == name].groupby("units")["test"]
        paper = PUBLISHED.get(name) or {size: test for size, (_, test) in NOISY_F5.items()}
        ax.plot(list(paper), [row.mean for row in paper.values()], "s--", c="0.4", ms=3)
        ax.plot(ours.mean(), "o-", ms=3)
        ax.fill_between(list(paper), ours.min(), ours.max(), alpha=0.2)
        ax.set(title=name, yscale="log")
        if ours.max().max() > 10:  # One wild network would flatten the whole panel.
            ax.set(title=f"{name}, cut off at 10", ylim=(ours.min().min() / 1.5, 10))
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    labels = "published mean", "our mean", "our range"
    canvas.legend(labels, loc="outside upper center", ncols=3, frameon=False)
    canvas.supxlabel("units")
    canvas.supylabel("test error")
    canvas.savefig(path, dpi=80)


def plot_convergence(curves: pd.DataFrame, path: Path) -> None:
    canvas = Canvas(figsize=(11, 4.5), layout="constrained")
    axes = canvas.subplots(2, 3, sharex=True, sharey=True).flat
    for ax, (operator, ours) in zip(axes, curves.groupby("operator", sort=False), strict=True):
        ax.plot(100, OPERATORS[operator].mean, "s", c="0.4", ms=4)
        ax.plot(ours["generation"], ours["mean"])
        ax.fill_between(ours["generation"], ours["min"], ours["max"], alpha=0.2)
        ax.set(title=operator, yscale="log", yticks=np.logspace(-4, 0, 5))
    labels = "published mean", "our mean", "our range"
    canvas.legend(labels, loc="outside upper center", ncols=3, frameon=False)
    canvas.supxlabel("generation")
    canvas.supylabel("least training NRMSE")
    canvas.savefig(path, dpi=80)


def report(output_folder: Path) -> None:
    """Print and plot stored results. The plots of the project's own go into its manual."""
    fronts, finals, curves = (pd.read_csv(output_folder / name) for name in FILES)
    print_table("Summary", pd.DataFrame(summary_rows(fronts)))
    print_table("Table II: operators", pd.DataFrame(operator_rows(finals)))
    for name, number in TABLES.items():
        rows = size_rows(name, fronts[fronts["problem"] == name])
        print_table(f"Table {number}: {name}", pd.DataFrame(rows))
    images = IMAGES if output_folder == RESULTS else output_folder
    plot_fronts(fronts, images / "moea-fronts.png")
    plot_convergence(curves, images / "moea-operators.png")


def run(data: Path, output_folder: Path) -> None:
    fit_and_store(data, output_folder)
    report(output_folder)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--output", type=Path, default=RESULTS, metavar="FOLDER")
    parser.add_argument("--stored", action="store_true", help="report without fitting again")
    options = parser.parse_args()
    if not options.stored:
        fit_and_store(options.data, options.output)
    report(options.output)


if __name__ == "__main__":
    main()
