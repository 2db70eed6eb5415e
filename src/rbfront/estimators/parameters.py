"""The documentation of the parameters and attributes that both estimators have."""

from typing import TypeVar

Class = TypeVar("Class", bound=type)

_PARAMETERS = """\
search : {"memetic", "moea", "de", "newrb"} or a settings object, default="memetic"
        The method that finds the networks. The objects in `rbfront.search` hold what is particular
        to each. With a published method, each "auto" below means what that method does.
    shape : {"auto", "sphere", "axis"}, default="auto"
        "sphere" gives a unit one radius, in scaled inputs, and "axis" one radius for each input.
        For the default search, "auto" also learns the coordinates that the units sit in.
    trend : {"auto", "none", "constant", "linear"}, default="auto"
        The term that is added to the units. For the default search, "auto" is "linear".
    min_units : int, default=0
        The smallest size on the front. Size 0 is the trend alone.
    max_units : int, optional
        The largest size. Without it, the default search grows the front until validation stops
        improving, beside a dense network of up to 800 units. A published one has its own limit.
    max_params : int, optional
        The most numbers that a network may store, as `n_params` counts them. The default search
        then finds how a regressor spends them best. Otherwise larger networks are only left out.
    loss : {"auto", "worst"}, default="auto"
        "auto" is squared error, or log loss. "worst" tunes and chooses a regressor's networks for
        their largest error, which suits exact samples. It needs the default search.
    regularization : "auto" or float, default="auto"
        A multiplier of the default priors on weights, radii and centres: "auto" is 1 for the
        default search, and 0 turns off every prior.
    scales : dict, optional
        "log" or "linear" for inputs, by name or position, and for targets, by name. The scales of
        the others are learned. A target's "log" needs the default search and shape.
    periods : dict, optional
        The period of inputs, by name or position, in which the model is to repeat exactly. That
        of a time is in seconds.
    monotonic_cst : array-like or dict, optional
        1 (never falls), -1 (never rises) or 0 (free) for each input, or a dict of those by name or
        position. Every network of the front obeys it while each input is within its training
        range. It applies to every target or, with two classes, to the second's probability.
    noise : "auto" or 0, default="auto"
        0 says that a regression's samples are exact, so that the chosen network passes through
        them, or as near as the size limits allow. It needs the default search and shape.
    target_bounds : "auto", (low, high) or None, default="auto"
        A regression's predictions and intervals stay within these; None is an open end. For the
        default search, "auto" is a floor of zero for a target that is never negative and whose
        least value is within a quarter of its largest.
    basis : "auto", "always", int or None, default="auto"
        Fits a regression's targets as one curve or field, through a few modes: this many, or as
        many as validation finds useful. For the default search, "auto" does so past 256 targets,
        and past 32 if neighbours are alike. None gives each target its own weights and error.
        loss="worst", `monotonic_cst`, gradients and fidelities need that, and "auto" heeds them.
    outliers : {"auto", "keep"}, default="auto"
        "auto" sets aside, with a warning, codes such as -999 and lone targets far beyond the
        noise. "keep" takes every cell for a measurement, as a published search with cv=None does.
    row_numbers : {"auto", "keep"}, default="auto"
        "auto" ignores, with a warning, a numeric column that only numbers the rows, and
        refuses one that may and that foretells the target. "keep" uses every numeric column.
    cv : "auto", "time", int, splitter, list of splits or None, default="auto"
        How each size is validated. An integer is that many shuffled folds, which keep repeated
        rows and groups together. "time" predicts later rows from earlier ones, by a column of
        dates or else by the rows' order. "auto" is five shuffled folds, or fewer on many rows or
        in little time; it holds out whole levels of a complete grid, is "time" for dated rows
        that drift, and is None for "de" and "newrb". A scikit-learn splitter or a list of
        (training, held-out) positions is used as given. None skips validation, gives no
        intervals, and chooses the least training error.
    effort : float, default=1.0
        Multiplies the amount of search, which is counted in work and not in seconds.
    max_time : float, optional
        A cap in seconds on the whole of `fit`. Under a cap, a seed does not fix the result.
    warm_start : bool, default=False
        Continue the last fit's search, on the same or on new rows, with the same columns.
    checkpoint : path, optional
        A file to which the search is saved as it goes, and from which a killed fit resumes. A
        file made with other data or settings is refused.
    n_jobs : int, optional
        Workers for fitting and for large predictions: None is one, unless a joblib context says
        otherwise, and -1 is every core. Without `max_time`, the result does not depend on it.
    verbose : int, default=0
        If positive, show progress on standard error.
    random_state : int, RandomState or Generator, optional
        Fixes the folds and the search. NumPy's global generator is never used."""

_ATTRIBUTES = """\
front_ : Front
        The best network of each size, with its errors; `front_.to_frame()` has one row a size.
    n_units_ : int
        The size of the chosen network. `select` chooses another.
    network_ : Predictor
        The chosen network. It takes raw numbers (see `to_raw`), and checks only their shape.
    cut_short_ : bool
        Whether `max_time` or Ctrl-C ended the search, so that the front is only the best so far.
    outliers_ : DataFrame
        The cells that were set aside: row, column, value, and reason ("code" or "stray").
    history_ : DataFrame
        One row for each generation of the search.
    model_ : Model
        All that `save` writes.
    n_features_in_ : int
        The number of columns of X, including any that are ignored.
    feature_names_in_ : ndarray of str
        Their names, if X had any."""


def documented(estimator: Class) -> Class:
    """Fill in a docstring's {parameters} and {attributes}."""
    text = estimator.__doc__ or ""
    # From Python 3.13, docstrings lose their indentation when they are compiled.
    indent = "\n    " if "\n    {parameters}" in text else "\n"
    for name, part in (("{parameters}", _PARAMETERS), ("{attributes}", _ATTRIBUTES)):
        text = text.replace(name, part.replace("\n    ", indent))
    estimator.__doc__ = text
    return estimator
