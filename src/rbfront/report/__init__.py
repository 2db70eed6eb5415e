"""Plots of a fitted model, and a one-page HTML report."""

from typing import TYPE_CHECKING

from rbfront.lazy import lazy_names

if TYPE_CHECKING:
    from rbfront.report.accuracy import plot_confusion, plot_predicted, plot_residuals
    from rbfront.report.field import plot_field
    from rbfront.report.fit import plot_fit
    from rbfront.report.forecast import plot_forecast
    from rbfront.report.importance import plot_importance
    from rbfront.report.page import render_report, write_report
    from rbfront.report.regions import plot_regions
    from rbfront.report.search import plot_convergence, plot_front
    from rbfront.report.sensitivity import plot_effects, plot_sensitivity
    from rbfront.report.warps import plot_warps

__all__ = [
    "plot_confusion",
    "plot_convergence",
    "plot_effects",
    "plot_field",
    "plot_fit",
    "plot_forecast",
    "plot_front",
    "plot_importance",
    "plot_predicted",
    "plot_regions",
    "plot_residuals",
    "plot_sensitivity",
    "plot_warps",
    "render_report",
    "write_report",
]

# Imported on first use, because Matplotlib is slow to load.
_HOMES = {
    "plot_confusion": "accuracy",
    "plot_convergence": "search",
    "plot_effects": "sensitivity",
    "plot_field": "field",
    "plot_fit": "fit",
    "plot_forecast": "forecast",
    "plot_front": "search",
    "plot_importance": "importance",
    "plot_predicted": "accuracy",
    "plot_regions": "regions",
    "plot_residuals": "accuracy",
    "plot_sensitivity": "sensitivity",
    "plot_warps": "warps",
    "render_report": "page",
    "write_report": "page",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
