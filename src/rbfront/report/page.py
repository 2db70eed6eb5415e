"""The report: one HTML page that needs no script, no network and no knowledge of the method."""

import base64
import io
import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jinja2
import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from rbfront import __version__
from rbfront.design.sensitivity import indices_of
from rbfront.design.sensitivity_inputs import dependent_inputs, has_default_study, marginals_of
from rbfront.design.sensitivity_outputs import Watched
from rbfront.export import export
from rbfront.model.findings import guessing_in_words, outliers_in_words
from rbfront.model.model import Model
from rbfront.model.monotony import contradiction_in_words
from rbfront.model.writing import PathLike, write_text
from rbfront.report import facts
from rbfront.report.accuracy import draw_confusion, draw_predicted, draw_residuals
from rbfront.report.canvas import GREY, INK, size_for
from rbfront.report.field import draw_field
from rbfront.report.fit import draw_fit
from rbfront.report.forecast import SeenSeries, draw_forecast, is_forecaster
from rbfront.report.importance import draw_importance, importance
from rbfront.report.learned import Learned
from rbfront.report.regions import draw_regions
from rbfront.report.rows import JudgedRows
from rbfront.report.search import plot_front
from rbfront.report.sensitivity import overview, subject_of
from rbfront.report.slices import Slice, drawable, leading_inputs
from rbfront.report.text import counted, one_line, short
from rbfront.report.warps import draw_warps, panels_of

_MOST_DRAWN_TARGETS, _MOST_FORMULA_PARAMS, _MOST_LISTED_CELLS = 4, 100, 50
_MOST_EFFECTS = 8
_HALF, _FULL = (4.3, 3.7), (8.8, 4.8)  # Inches
_STYLE = {
    "svg.fonttype": "none",  # The browser draws the text, in whichever font has its script.
    "svg.hashsalt": "rbfront",  # The same model and rows give the same page.
    "axes.edgecolor": GREY,
    **dict.fromkeys(("text.color", "axes.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), "#57606a"),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), 9),
}


class Picture(NamedTuple):
    address: str  # A data: URL
    description: str


def write_report(model: Any, X: Any, y: Any, path: PathLike) -> None:
    """Write `render_report`'s page to a file. A failure leaves any earlier file whole."""
    write_text(path, render_report(model, X, y))


def render_report(model: Any, X: Any, y: Any = None) -> str:
    """Return a self-contained HTML page about a fitted estimator or `Model`, on these rows.

    For a forecaster, y is the series, and X holds its external inputs or is None.
    """
    past = _past(model, X, y) if is_forecaster(model) else None
    rows = past.rows() if past else JudgedRows.of(model, X, y)
    cells = getattr(model, "outliers_", None)
    model, scores = rows.model, facts.scores(rows)
    if past:
        scores = [scores[0]._replace(target=past.name, baseline=past.naive_error())]
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        pictures = _pictures(rows) | {"forecast": past and _forecast_picture(past)}
        pictures["warps"] = _warps_picture(rows)
        pictures["studies"] = _sensitivity_pictures(model)
    validated = [member for member in model.front if not math.isnan(member.validation_error)]
    small = model.member.n_params <= _MOST_FORMULA_PARAMS
    return _template().render(
        model=model,
        classifying=model.classes is not None,
        classes=[] if model.classes is None else rows.labels[: len(model.classes)],
        n_rows=len(rows),
        past=past,
        scores=scores,
        inputs=facts.inputs(rows),
        learned=Learned.of(model),
        dependent=[] if past else dependent_inputs(model),
        set_aside=outliers_in_words(model),
        outliers=[] if cells is None else list(cells[:_MOST_LISTED_CELLS].itertuples()),
        guessing="" if past else contradiction_in_words(model) or guessing_in_words(model),
        n_extrapolating=int(model.is_extrapolating(rows.raw).sum()),
        best=min(validated, key=lambda member: member.validation_error, default=None),
        formula=export(model, "formula", digits=6) if small else None,
        most_drawn_targets=_MOST_DRAWN_TARGETS,
        version=__version__,
        **pictures,
    )


def _past(model: Any, X: Any, y: Any) -> SeenSeries:
    if y is None:
        raise ValueError("A report on a forecaster needs its series as y.")
    return SeenSeries.of(model, y, X if X is not None and np.size(X) else None)


def _forecast_picture(past: SeenSeries) -> Picture:
    # Further than a horizon, a forecast would need the future of the external inputs.
    steps = past.horizon if past.exog is not None else min(len(past.record.values) // 8, 30)
    draw = partial(draw_forecast, past, max(steps, past.horizon))
    return _picture(draw, f"The forecast of {past.name}", (_FULL[0], 3.6))


def _warps_picture(rows: JudgedRows) -> Picture | None:
    panels = panels_of(rows)
    if all(panel.is_straight for panel in panels):
        return None
    figure = Figure(figsize=size_for(len(panels)), layout="constrained")
    draw_warps(panels, figure)
    return _encoded(figure, "The scale of each input and target")


def _sensitivity_pictures(model: Model) -> list[Picture]:
    """One for each of a few targets, or one for all of many."""
    if not has_default_study(model):
        return []
    marginals, n_targets, pictures = marginals_of(model, None), len(model.targets), []
    for target in range(n_targets) if 1 < n_targets <= _MOST_DRAWN_TARGETS else [None]:
        indices = indices_of(Watched.of(model, target), marginals)
        if indices["total_order"].any() and len(indices) > 1:
            most = _MOST_EFFECTS if target is None else _MOST_EFFECTS // 2
            figure = overview(model, marginals, target, indices, most)
            pictures.append(_encoded(figure, f"What moves {subject_of(model, target)}"))
    return pictures


def _pictures(rows: JudgedRows) -> dict[str, Any]:
    model, classifying = rows.model, rows.model.classes is not None
    accuracy, shapes, whole = [], [], rows
    if basis := model.network.basis:  # A field is drawn whole, and then where it varies most.
        if not np.isnan(rows.actual).all():
            accuracy.append(_picture(partial(draw_field, rows), "Two rows", (_FULL[0], 3.6)))
        rows, _ = rows.narrowed(int((rows.predicted / basis.scale).std(axis=0).argmax()))
    for k, name in enumerate(rows.model.targets[:_MOST_DRAWN_TARGETS]):
        if not rows.known(k).any():
            continue
        if classifying:
            side = min(3 + 0.25 * len(rows.labels), 8)
            draw = partial(draw_confusion, rows)
            accuracy.append(_picture(draw, "Actual against predicted classes", (side + 1.2, side)))
        else:
            accuracy += [
                _picture(partial(draw_predicted, rows, k), f"Predicted against actual {name}"),
                _picture(partial(draw_residuals, rows, k), f"Errors in {name}"),
            ]

    spans, (rises, measure) = drawable(rows), importance(whole)
    ranking = cut = None
    if len(spans) > 1 and rises.any():
        size = _FULL[0], 0.8 + 0.26 * min(len(model.columns), 20)
        draw = partial(draw_importance, rows, rises, measure)
        ranking = _picture(draw, "The importance of each input", size)
    if spans:
        cut = Slice.of(rows, leading_inputs(rows, list(spans.values()), rises))
        if classifying:
            shapes.append(_picture(partial(draw_regions, cut), "The predicted class", _FULL))
        else:
            for k, name in enumerate(rows.model.targets[:_MOST_DRAWN_TARGETS]):
                shapes.append(_picture(partial(draw_fit, cut, k), f"Predicted {name}", _FULL))
    front = _picture(partial(plot_front, model), "Error against size", (_FULL[0], 3.4))
    return {"accuracy": accuracy, "ranking": ranking, "cut": cut, "shapes": shapes, "front": front}


def _picture(
    draw: Callable[..., object], description: str, size: tuple[float, float] = _HALF
) -> Picture:
    figure = Figure(figsize=size, layout="constrained")
    draw(ax=figure.add_subplot())
    return _encoded(figure, description)


def _encoded(figure: Figure, description: str) -> Picture:
    image = io.BytesIO()
    figure.savefig(image, format="svg", dpi=160, metadata={"Date": None})
    encoded = base64.b64encode(image.getvalue()).decode()
    return Picture(f"data:image/svg+xml;base64,{encoded}", description)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rbfront.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": facts.number,
        "percent": facts.percent,
        "counted": counted,
        "one_line": one_line,
        "short": short,
    }
    environment.tests["nan"] = math.isnan
    return environment.get_template("page.html")
