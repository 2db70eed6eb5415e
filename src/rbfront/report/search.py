"""What the search found, and how it got there."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rbfront.model.front import error_column
from rbfront.report.canvas import BLUE, GREY, ORANGE, canvas, scale_errors
from rbfront.report.rows import Key, model_of, position
from rbfront.report.text import counted, label, legend, short


def plot_front(model: Any, *, target: Key | None = None, ax: Axes | None = None) -> Axes:
    """Training and validation error against size, with a ring around the chosen size.

    The band is one standard error. Several targets share one standardised error, the one that
    chooses the size, unless `target` names one of them.
    """
    model = model_of(model)
    table, targets = model.front.to_frame(), model.judged
    train, validation = "train_error", "validation_error"
    doubt = table["validation_se"].to_numpy()
    if model.classes is not None:
        measure = "Log loss"
    elif target is None and not model.has_own_units:
        measure = "RMSE of the standardised targets"
    elif target is not None and model.network.basis:
        raise ValueError("A field has one error for all its targets. Leave out target.")
    else:
        name = targets[position(target or 0, targets, "target")]
        measure = f"RMSE of {short(name)}"
        train, validation = (error_column(error, name, targets) for error in (train, validation))
        doubt = doubt * (len(targets) == 1)
    validated = table.get(validation, pd.Series(np.nan, table.index)).to_numpy()
    sizes, trained = table["n_units"].to_numpy(), table[train].to_numpy()

    ax = canvas(ax)
    style: dict[str, Any] = {"marker": "o", "markersize": 3.5, "clip_on": False}
    entries: list[tuple[Artist, str]] = [
        (ax.plot(sizes, trained, color=GREY, linewidth=1.2, **style)[0], "Training")
    ]
    if np.isfinite(validated).any():
        entries.append((ax.plot(sizes, validated, color=BLUE, **style)[0], "Validation"))
        # One bad row can make the standard error as large as the error, and a log axis endless.
        lower = np.maximum(validated - doubt, validated / 4)
        ax.fill_between(sizes, lower, validated + doubt, color=BLUE, alpha=0.15, linewidth=0)
    chosen = table["chosen"].to_numpy()
    height = np.where(np.isnan(validated), trained, validated)[chosen]
    ring: dict[str, Any] = {"markersize": 11, "fillstyle": "none", "markeredgewidth": 2}
    (mark,) = ax.plot(sizes[chosen], height, "o", color=ORANGE, clip_on=False, **ring)
    scale_errors(ax, np.concatenate([trained, validated]))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.set_xlabel("Units")
    label(ax.yaxis, measure)
    legend(ax, [*entries, (mark, f"Chosen: {counted(model.front.chosen, 'unit')}")])
    return ax


def plot_convergence(model: Any, *, ax: Axes | None = None, **line: Any) -> Axes:
    """The lowest training error so far, as `history_` records it, against the generation.

    Other keywords, such as `label`, go to the line, so that searches can share one axes.
    """
    history = pd.DataFrame(list(model_of(model).history))
    if "train_error" not in history:
        raise ValueError("This model's history_ has no train_error column to draw.")
    ax = canvas(ax)
    usual: dict[str, Any] = {
        "drawstyle": "steps-post",
        "marker": "o" if len(history) <= 30 else "",
        "ms": 3.5,
    }
    ax.plot(history["generation"], history["train_error"], **usual | line)
    ax.autoscale(axis="y")  # An earlier search on these axes may have fixed the limits.
    scale_errors(ax, np.concatenate([np.asarray(each.get_ydata(), float) for each in ax.lines]))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.set(xlabel="Generation", ylabel="Lowest training error")
    return ax
