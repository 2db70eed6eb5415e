"""One C99 file that needs only libm, and allocates nothing."""

import re
from numbers import Real
from typing import Any

import numpy as np

from rbfront.export import single
from rbfront.export.plan import Plan
from rbfront.export.rows import drawn_rows, error_unit, errors_between, given_rows
from rbfront.export.text import fill_template, labels_of, quoted, summary, table
from rbfront.model.model import Model
from rbfront.network import Feature

DEFAULT_TOLERANCE = 1e-4


def render(
    model: Model,
    prefix: str = "rbfront",
    precision: str = "double",
    tolerance: float | None = None,
    X: Any = None,
) -> str:
    if not (isinstance(prefix, str) and re.fullmatch("[A-Za-z][A-Za-z0-9_]*", prefix)):
        raise ValueError(
            f"prefix={prefix!r} cannot start a C name. Use an ASCII letter, then letters, digits "
            "and underscores."
        )
    if precision not in ("double", "single"):
        raise ValueError(f"precision must be 'double' or 'single', not {precision!r}.")
    plan, accuracy = Plan.of(model.network), None
    if precision == "single":
        plan, accuracy = _measured_in_single(model, plan, tolerance, X)
    elif tolerance is not None or X is not None:
        raise ValueError("tolerance and X measure single precision. Add precision='single'.")

    code = _Code("f" if accuracy else "")
    return fill_template(
        "source.c.jinja",
        summary=summary(model),
        model=model,
        plan=plan,
        labels=[str(label) for label in labels_of(model)],
        categorical=any(column.categories for column in model.columns),
        prefix=prefix,
        PREFIX=prefix.upper(),
        real="float" if accuracy else "double",
        f=code.suffix,
        accuracy=accuracy,
        largest_exponent=code.number(single.LARGEST_EXPONENT),
        feature=code.feature,
        array=lambda values: table(values, "{}", code.number),
        comment=_comment,
        string=_string,
    )


def _measured_in_single(
    model: Model, plan: Plan, tolerance: float | None, X: Any
) -> tuple[Plan, str]:
    """Return the plan for floats, and a statement of its error."""
    tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
    if not (isinstance(tolerance, Real) and tolerance > 0):
        raise ValueError(f"tolerance must be a positive number, not {tolerance!r}.")
    raw = drawn_rows(model) if X is None else given_rows(model, X)
    plan = single.arranged(plan)
    error = errors_between(model, single.emulate(plan, raw), raw).max()
    constants = [plan.centers, 1 / plan.radii, plan.weights, plan.slopes, plan.bias]
    constants += [[f.center, 1 / f.scale, f.gain, f.shift, f.fill] for f in plan.features]
    largest = max(float(np.abs(values).max(initial=0)) for values in constants)
    if error == np.inf or largest > float(np.finfo(np.float32).max):
        raise ValueError(
            "This network's numbers exceed the range of single precision. Use precision='double', "
            "or refit with the columns in units that bring their values nearer to 1."
        )
    rows = "points drawn around the training data" if X is None else "given rows"
    measured = f"{error:.2e} {error_unit(model)}, on {len(raw):,} {rows}"
    if error > tolerance:
        raise ValueError(
            f"Single precision errs by up to {measured}, which is past tolerance={tolerance:g}. "
            f"{_cause(model, raw, error)} Or raise the tolerance, or use precision='double'."
        )
    return plan, measured


def _cause(model: Model, raw: np.ndarray, error: float) -> str:
    """Name what loses the digits, by rounding the outputs alone and then one input at a time."""
    network = model.network
    exact = network.predict(raw).reshape(len(raw), -1)
    by_target = errors_between(model, exact.astype(np.float32).astype(np.float64), raw)
    if not network.softmax and by_target.max() > error / 4:
        name = model.targets[by_target.argmax()]
        return f"A float is too coarse for target {name!r}: subtract its offset and refit."
    some, by_column = raw[:512], np.zeros(len(model.columns))
    for k in range(len(model.columns)):
        rounded = some.copy()
        rounded[:, k] = some[:, k].astype(np.float32)
        outputs = network.predict(rounded).reshape(len(some), -1)
        by_column[k] = errors_between(model, outputs, some).max()
    if by_column.sum() > error / 4:
        name = model.columns[by_column.argmax()].name
        return f"A float is too coarse for input {name!r}: subtract its offset and refit."
    return "Choose fewer units, or refit with more regularization, so that weights cancel less."


class _Code:
    """C expressions in one precision. `single.emulate` follows their order of operations."""

    def __init__(self, suffix: str) -> None:
        self.suffix = suffix

    def number(self, value: float) -> str:
        return f"{np.float32(value)!s}f" if self.suffix else repr(float(value))

    def feature(self, feature: Feature) -> str:
        x = f"x[{feature.column}]"
        if feature.kind == "missing":
            value = self.number(feature.shift)
        elif feature.kind == "equals":
            real = np.float32 if self.suffix else np.float64
            match = self.number(float(real(feature.gain) + real(feature.shift)))
            value = f"{x} == {self.number(feature.center)} ? {match} : {self.number(feature.shift)}"
        else:
            value = self._plus(x, -feature.center)
            value = self._times(f"({value})" if feature.center else x, 1 / feature.scale)
            if feature.kind == "asinh":
                f = self.suffix  # AVR's libc has no asinh.
                value = f"copysign{f}(log{f}(fabs{f}({value}) + hypot{f}({value}, 1)), {value})"
            value = self._plus(self._times(value, feature.gain), feature.shift)
        return f"isnan({x}) ? {self.number(feature.fill)} : {value}"

    def _plus(self, code: str, value: float) -> str:
        return f"{code} {'-' if value < 0 else '+'} {self.number(abs(value))}" if value else code

    def _times(self, code: str, value: float) -> str:
        return code if value == 1 else f"{code} * {self.number(value)}"


def _comment(text: str) -> str:
    """Quoted text that cannot end or nest a comment, nor form a trigraph."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", quoted(text))


def _string(text: str) -> str:
    """A literal of the text in UTF-8. Octal escapes, unlike hex ones, cannot swallow a digit."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(plain)}"'
