"""An Excel workbook with live formulas: a row of inputs gives a row of predictions.

Each row holds all of its own working, so it can be filled down, sorted or deleted. Constants lie in
cells, since Excel cuts a number in a formula to 15 digits, and so no formula grows with the network
or holds any of the user's text.
"""

import io
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import xlsxwriter

from rbfront.export.arithmetic import Arithmetic
from rbfront.export.cells import cell_at, row_of, span_of, write_cell
from rbfront.export.printer import OPERATORS, USUAL_NAMES, Printer, calls, symbol
from rbfront.export.rows import example_row, given_rows
from rbfront.export.single import vectors_of
from rbfront.export.stages import Features, Softmax, Stage, Sum, Units, Warps
from rbfront.export.text import labels_of, summary
from rbfront.model.model import Model
from rbfront.network import Feature

_MOST_COLUMNS, _LAST_ROW, _MOST_FORMULAS = 16_384, 1_048_575, 2_000_000
_HEADER_ROW = 3
_UNIX_EPOCH, _DAY = 25_569, 86_400  # Excel counts days, and this one is 1970-01-01.
_CALLS = calls("%s(%s)", **USUAL_NAMES, log="ln")
_FUNCTIONS = {function: call.upper().replace("%S", "%s") for function, call in _CALLS.items()}
_OPERATIONS = OPERATORS | _FUNCTIONS | {np.equal: "(%s=%s)"}
_TITLES = {"z": "z%d", "h": "unit %d", "s": "score %d"}  # Other vectors go by their names.


class _Step(NamedTuple):
    """A column of formulas, in which `#` stands for the row number, and each row's result."""

    title: str
    formula: str
    values: Sequence[Any] | np.ndarray
    style: str = "working"


def render(model: Model, X: Any = None) -> bytes:
    raw = np.array(example_row(model) if X is None else given_rows(model, X))
    for k, column in enumerate(model.columns):  # Keep only what an input cell can say.
        if column.kind == "category":
            raw[~np.isin(raw[:, k], range(len(column.categories))), k] = np.nan
        elif column.kind == "time":
            raw[:, k] = raw[:, k].round(3)
        elif column.kind == "ignored":
            raw[:, k] = np.nan
    buffer = io.BytesIO()
    book = xlsxwriter.Workbook(buffer, {"in_memory": True})
    _Workbook(book, model).write(raw)
    book.close()
    return buffer.getvalue()


class _Workbook:
    def __init__(self, book: Any, model: Model) -> None:
        self.book, self.model = book, model
        self.net = Arithmetic.of(model.network)
        # Excel keeps 15 digits of a number, so longer codes become text.
        self.labels = [str(v) if type(v) is int and abs(v) >= 1e15 else v for v in labels_of(model)]
        self.categorical = [k for k, column in enumerate(model.columns) if column.categories]
        # Where each group of columns starts. The first column names the case.
        self.outputs = 1 + len(model.columns)
        self.codes = self.outputs + bool(self.labels) + self.net.n_targets
        self.columns: dict[str, range] = {}  # Of each vector of the working
        start, blank = self.codes + len(self.categorical), np.full((1, len(model.columns)), np.nan)
        for name, vector in list(vectors_of(self.net, blank).items())[1:-1]:
            self.columns[name], start = range(start, start + len(vector)), start + len(vector)
        self.odds, self.width = start, start + len(self.labels)
        self.constants: dict[float, int] = {}  # The row of each number that a transform holds
        typed = {"bg_color": "#FFF9E5", "border": 1, "border_color": "#D9D9D9"}
        styles = {
            "title": {"bold": True},
            "header": {"bold": True, "bottom": 1, "text_wrap": True},
            "number": typed,
            "ignored": typed | {"bg_color": "#F2F2F2"},
            "category": typed | {"num_format": "@"},  # So that 007, TRUE and =x stay as typed
            "time": typed | {"num_format": "yyyy-mm-dd hh:mm:ss"},
            "output": typed | {"bg_color": "#E8F3E8"},
            "working": {"font_color": "#8C8C8C"},
            "unknown": {"font_color": "#C00000"},
        }
        self.styles = {name: book.add_format(style) for name, style in styles.items()}

    def write(self, raw: np.ndarray) -> None:
        if self.width > _MOST_COLUMNS:
            remedy = "Select fewer units, refit with fewer inputs or categories"
            if self.net.n_targets > self.width / 3 and not self.labels:
                remedy = f"Refit with fewer than its {self.net.n_targets:,} targets"
            raise ValueError(
                f"This network needs {self.width:,} columns, and Excel has {_MOST_COLUMNS:,}. "
                f"{remedy}, or export to another format."
            )
        if len(raw) * self.width > _MOST_FORMULAS:
            raise ValueError(
                f"There are {len(raw):,} rows, and a workbook of this network is limited to "
                f"{_MOST_FORMULAS // self.width:,}. Pass fewer, or use predict."
            )
        sheet = self.book.add_worksheet("Predict")
        sheet.write_string(0, 0, summary(self.model), self.styles["title"])
        sheet.write_string(
            1, 0, "Type in the yellow cells, and leave blank what is missing. Read the green ones."
        )
        sheet.write_string(2, 0, "For more cases, copy a whole row. Grey columns are the working.")
        spare = np.full(
            (np.clip(min(10_000 // self.width, 50 - len(raw)), 3, 50), raw.shape[1]), np.nan
        )
        rows = np.vstack([raw, spare])
        self._write_inputs(sheet, rows, len(raw))
        for k, step in enumerate(self._steps(rows, len(raw)), self.outputs):
            sheet.write_string(_HEADER_ROW, k, step.title, self.styles["header"])
            for row, value in enumerate(np.asarray(step.values, object), _HEADER_ROW + 1):
                formula = step.formula.replace("#", str(row + 1))
                sheet.write_formula(row, k, formula, self.styles[step.style], value)
        sheet.set_column(0, 0, 8)
        sheet.set_column(1, self.width - 1, 19)
        sheet.freeze_panes(_HEADER_ROW + 1, 0)
        self._write_constants()

    def _write_inputs(self, sheet: Any, raw: np.ndarray, n_cases: int) -> None:
        first = _HEADER_ROW + 1
        sheet.write_string(_HEADER_ROW, 0, "case", self.styles["header"])
        sheet.write_column(first, 0, range(1, n_cases + 1))
        for k, column in enumerate(self.model.columns):
            sheet.write_string(_HEADER_ROW, 1 + k, column.name, self.styles["header"])
            for row, x in enumerate(raw[:, k], first):
                value = None if np.isnan(x) else x
                if value is not None and column.kind == "category":
                    value = column.categories[int(x)]
                elif value is not None and column.kind == "time":
                    value = x / _DAY + _UNIX_EPOCH
                write_cell(sheet, row, 1 + k, value, self.styles[column.kind])
            if column.categories:
                cells, names = (first, 1 + k, _LAST_ROW, 1 + k), self._categories(k)
                message = "The model does not know this category, and will treat it as missing."
                rule = {"validate": "list", "source": f"={names}", "error_type": "warning"}
                sheet.data_validation(*cells, rule | {"error_message": message})
                unknown = f"={self._code(k)}=0".replace("#", str(first + 1))
                rule = {"type": "formula", "criteria": unknown, "format": self.styles["unknown"]}
                sheet.conditional_format(*cells, rule)

    def _steps(self, raw: np.ndarray, n_cases: int) -> list[_Step]:
        """Every column of formulas, with results for viewers that do not calculate."""
        vectors, (*stages, last) = vectors_of(self.net, raw), self.net.stages()
        working = [self._category_step(k, raw[:, k]) for k in self.categorical]
        for stage in stages:
            working += map(
                _Step, self._titles(stage.name), self._formulas(stage), vectors[stage.name]
            )
        if isinstance(last, Softmax):
            results, odds = self._classes(last, vectors)
            working += odds
        else:
            titles = [f"predicted_{target}" for target in self.model.targets]
            results = list(map(_Step, titles, self._formulas(last), vectors["y"]))

        unused, blanks = f"COUNTA({span_of(0, self.outputs)})=0", [""] * (len(raw) - n_cases)
        shown = [
            _Step(title, f'IF({unused},"",{formula})', [*values[:n_cases], *blanks], "output")
            for title, formula, values, _ in results
        ]
        return shown + working

    def _formulas(self, stage: Stage) -> list[str]:
        match stage:
            case Features(_, _, features):
                return [self._feature(feature, row) for row, feature in enumerate(features, 2)]
            case Warps(_, source, warps):
                cells = map(cell_at, self.columns[source])
                return list(map(self._formula, (warp.value for warp in warps), cells))
            case Units(_, source, centers, radii):
                point, formulas = self._vector(source), []
                for j, center in enumerate(centers):
                    offsets = f"{point}-{row_of('Centers', j, len(center))}"
                    widths = row_of("Radii", j % len(radii), radii.shape[1])
                    formulas.append(
                        self._formula(stage.profile, f"SUMPRODUCT((({offsets})/{widths})^2)")
                    )
                return formulas
        assert isinstance(stage, Sum)
        sheet, sums, first = _sheet_of(stage), [""] * len(stage.bias), 2
        # The inputs go first, so that the error of a mistyped one is what shows.
        for source, matrix in reversed(stage.terms.items()):
            for o in range(len(sums)):
                sums[o] += (
                    f"SUMPRODUCT({self._vector(source)},{row_of(sheet, o, len(matrix), first)})+"
                )
            first += len(matrix)
        return [f"{products}{sheet}!$B${row}" for row, products in enumerate(sums, 2)]

    def _formula(self, function: Callable[[Any], Any], argument: str) -> str:
        def cell_of(number: float) -> str:
            return f"Constants!$B${self.constants.setdefault(number, len(self.constants) + 2)}"

        return Printer(_OPERATIONS, cell_of)(function(symbol(argument))).replace(" ", "")

    def _vector(self, name: str) -> str:
        return span_of(self.columns[name].start, len(self.columns[name]))

    def _titles(self, name: str) -> list[str]:
        return [_TITLES.get(name, f"{name} %d") % (k + 1) for k in range(len(self.columns[name]))]

    def _classes(self, last: Softmax, vectors: Any) -> tuple[list[_Step], list[_Step]]:
        """The label and the probabilities, and the odds that lead to them from the scores."""
        y, shares, n = vectors[last.source], vectors[last.name], len(self.labels)
        scores, odds = self._vector(last.source), span_of(self.odds, n)
        label = f"INDEX({row_of('Names', 0, n)},1,MATCH(MAX({scores}),{scores},0))"
        chosen = [self.labels[o] for o in y.argmax(axis=0)]
        results = [_Step(f"predicted_{self.model.targets[0]}", label, chosen)]
        for o, chances in enumerate(shares):
            share = f"{cell_at(self.odds + o)}/SUM({odds})"
            results.append(_Step(f"P({self.labels[o]})", share, chances))
        formulas = [f"EXP({cell_at(k)}-MAX({scores}))" for k in self.columns[last.source]]
        titles = [f"odds {o + 1}" for o in range(n)]
        return results, list(map(_Step, titles, formulas, np.exp(y - y.max(axis=0))))

    def _categories(self, column: int) -> str:
        count = len(self.model.columns[column].categories)
        return row_of("Names", bool(self.labels) + self.categorical.index(column), count)

    def _code(self, column: int) -> str:
        return cell_at(self.codes + self.categorical.index(column))

    def _category_step(self, column: int, codes: np.ndarray) -> _Step:
        """The position from 1, or 0 for none. EXACT, unlike = and MATCH, heeds case, * and ?."""
        typed, names = cell_at(1 + column), self._categories(column)
        position = f"SUMPRODUCT(EXACT({names},{typed})*(COLUMN({names})-1))"
        title = f"position of {self.model.columns[column].name}"
        return _Step(title, f"IF(ISBLANK({typed}),0,{position})", np.nan_to_num(codes + 1))

    def _feature(self, feature: Feature, row: int) -> str:
        *cells, fill = (f"Scaling!${letter}${row}" for letter in "DEFGH")
        x, kind = cell_at(1 + feature.column), self.model.columns[feature.column].kind
        missing = f'TRIM({x})=""'
        if feature.column in self.categorical:
            missing, x = f"{self._code(feature.column)}=0", f"({self._code(feature.column)}-1)"
        elif kind == "time":  # Days are inexact in binary, and rounding restores the seconds.
            x = f"ROUND(({x}-{_UNIX_EPOCH})*{_DAY},3)"
        for fence in self.net.fences:
            if fence.column == feature.column:
                missing = f"OR({missing},{x}{fence.sign}{fence.limit:.15G})"
        in_cells = Feature(feature.column, feature.kind, *map(symbol, cells))
        return f"IF({missing},{fill},{self._formula(in_cells.value, x)})"

    def _write_constants(self) -> None:
        columns = self.model.columns
        for stage in self.net.stages():
            match stage:
                case Features(name, _, features):
                    scaling = [(columns[f.column].name, *f[1:]) for f in features]
                    self._table("Scaling", Feature._fields, self._titles(name), scaling)
                case Units(name, source, centers, radii):
                    axes, units = self._titles(source), self._titles(name)
                    self._table("Centers", axes, units, centers)
                    header = ["radius"] if radii.shape[1] == 1 else axes
                    self._table(
                        "Radii", header, units if len(radii) == len(units) else ["all"], radii
                    )
                case Sum(name, terms, bias):
                    terms = dict(reversed(terms.items()))
                    header = [
                        "bias",
                        *(title for source in terms for title in self._titles(source)),
                    ]
                    inner = name == "axis" or (name == "s" and self.net.basis)
                    sums = self._titles(name) if inner else self.labels or self.model.targets
                    self._table(
                        _sheet_of(stage), header, sums, np.vstack([bias, *terms.values()]).T
                    )
        if numbers := [[number] for number in self.constants]:
            self._table("Constants", ["number"], range(1, len(numbers) + 1), numbers)
        lists = [(self.model.targets[0], self.labels)] if self.labels else []
        lists += [(columns[k].name, list(columns[k].categories)) for k in self.categorical]
        if lists:
            self._table("Names", ["labels and categories"], *zip(*lists, strict=True))

    def _table(self, name: str, header: Sequence[str], titles: Sequence[Any], rows: Any) -> None:
        sheet = self.book.add_worksheet(name)
        for k, text in enumerate(header, 1):
            sheet.write_string(0, k, text, self.styles["header"])
        for row, (title, values) in enumerate(zip(titles, rows, strict=True), 1):
            write_cell(sheet, row, 0, title, self.styles["title"])
            for k, value in enumerate(values, 1):
                write_cell(sheet, row, k, value)
        sheet.set_column(0, len(header), 14)
        sheet.freeze_panes(1, 1)


def _sheet_of(stage: Sum) -> str:
    if stage.terms.keys() & {"s", "mode"}:
        return "Modes"
    return "Axes" if stage.name == "axis" else "Weights"
