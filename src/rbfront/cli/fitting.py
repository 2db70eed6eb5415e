"""`rbfront fit`, which must lose nothing of a long run."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import typer

from rbfront.cli.cluster import on_cluster
from rbfront.cli.parameters import class_weights
from rbfront.cli.running import INTERRUPTED
from rbfront.cli.samples import FitInputs
from rbfront.cli.summary import facts, front_lines, listed, task_facts
from rbfront.cli.terminal import print_lines, say
from rbfront.errors import ConstraintWarning, OutlierWarning
from rbfront.estimators.classifier import RBFClassifier
from rbfront.estimators.regressor import RBFRegressor


def make_estimator(
    samples: FitInputs, parameters: dict[str, Any], class_weight: Sequence[str]
) -> RBFClassifier | RBFRegressor:
    if samples.classes is None:
        if class_weight:
            raise ValueError("--class-weight is for classification. To weigh rows, use --weight.")
        return RBFRegressor(**parameters)
    weights = class_weights(class_weight, samples.classes) if class_weight else None
    return RBFClassifier(**parameters, class_weight=weights)


def fit_and_save(
    estimator: RBFClassifier | RBFRegressor, samples: FitInputs, output: Path, scheduler: str | None
) -> None:
    checkpoint = Path(estimator.checkpoint) if estimator.checkpoint else None
    resume = f" The same command resumes from {checkpoint}." * bool(checkpoint)
    with saving_if_interrupted(estimator, output, resume), on_cluster(scheduler):
        _announce(samples, checkpoint)
        with warnings.catch_warnings():  # These are printed under the front.
            warnings.simplefilter("ignore", OutlierWarning)
            warnings.simplefilter("ignore", ConstraintWarning)
            estimator.fit(
                samples.inputs, samples.y, samples.weights, samples.groups, **samples.known
            )
    estimator.save(output)
    print_lines(front_lines(estimator.model_))
    if rows := estimator.outliers_["row"].unique().tolist():
        print_lines(facts({"In rows": f"{listed(rows)}. To use every cell, pass --outliers keep."}))
    say(f"Saved the front to {output}.")
    if checkpoint and estimator.cut_short_:
        say(resume.strip())
    elif checkpoint:
        checkpoint.unlink(missing_ok=True)


@contextmanager
def saving_if_interrupted(estimator: Any, output: Path | None, advice: str = "") -> Iterator[None]:
    """An interrupted estimator or forecaster holds the front so far, if there is one."""
    try:
        yield
    except KeyboardInterrupt:
        if output is None:
            raise
        if hasattr(estimator, "front_"):
            estimator.save(output)
            say(f"Interrupted. Saved the best front so far to {output}.{advice}")
        else:
            say("Interrupted before any network was found, so no model was saved.")
        raise typer.Exit(INTERRUPTED) from None


def _announce(samples: FitInputs, checkpoint: Path | None) -> None:
    kinds = {str(name): _kind(cells) for name, cells in samples.inputs.items()}
    entries = task_facts(list(samples.targets), samples.classes, kinds)
    entries["Rows"] = f"{len(samples.inputs):,}"
    if checkpoint and checkpoint.exists():
        entries["Resume"] = f"from {checkpoint}"
    print_lines(facts(entries))


def _kind(cells: pd.Series) -> str:
    return {"O": "text", "M": "time"}.get(cells.dtype.kind, "number")
