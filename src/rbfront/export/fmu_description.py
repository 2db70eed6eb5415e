"""The XML that tells an importer of an FMU's variables and sources.

Value references count time, every column, every output and then the status, as fmi.c.jinja does.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from rbfront import __version__
from rbfront.export.literals import identifiers
from rbfront.export.ranges import MISSING, OUT_OF_RANGE, ranges_of, typical_row
from rbfront.export.text import in_full, labels_of, quoted, summary, visible
from rbfront.model.model import Model

# Ours, and Modelica's: an importer declares each variable under its name.
_RESERVED = """
    time input_status algorithm and annotation block break class connect connector constant
    constrainedby der discrete each else elseif elsewhen encapsulated end enumeration equation
    expandable extends external false final flow for function if import impure in initial inner
    input loop model not operator or outer output package parameter partial protected public pure
    record redeclare replaceable return stream then true type when while within real integer
    boolean string
"""


class _Variable(NamedTuple):
    reference: int
    name: str
    description: str
    causality: str
    whole: bool = False
    low: float = -np.inf
    high: float = np.inf
    start: float = np.nan


def model_description(
    model: Model, name: str, version: int, token: str, sources: Sequence[str]
) -> bytes:
    root = Element("fmiModelDescription", fmiVersion=f"{version}.0", modelName=name)
    root.set("guid" if version == 2 else "instantiationToken", token)
    root.attrib |= {"description": summary(model), "generationTool": f"rbfront {__version__}"}
    for kind in ("ModelExchange", "CoSimulation"):
        interface = SubElement(root, kind, dict.fromkeys(_abilities(kind, version), "true"))
        interface.set("modelIdentifier", name)
        if version == 2:
            files = SubElement(interface, "SourceFiles")
            files.extend([Element("File", name=source) for source in sources])
    SubElement(SubElement(root, "LogCategories"), "Category", name="logStatusError")
    SubElement(root, "DefaultExperiment", startTime="0", stopTime="1", stepSize="0.01")

    variables = list(_variables(model))
    SubElement(root, "ModelVariables").extend([_element(v, version) for v in variables])
    outputs = [(n, v) for n, v in enumerate(variables, 1) if v.causality == "output"]
    structure = SubElement(root, "ModelStructure")
    for tag in ("Output", "InitialUnknown"):
        if version == 2:
            unknowns = [Element("Unknown", index=str(n)) for n, _ in outputs]
            SubElement(structure, f"{tag}s").extend(unknowns)
        else:
            structure.extend([Element(tag, valueReference=str(v.reference)) for _, v in outputs])
    return _document(root)


def build_description(name: str, sources: Sequence[str]) -> bytes:
    root = Element("fmiBuildDescription", fmiVersion="3.0")
    configuration = SubElement(root, "BuildConfiguration", modelIdentifier=name)
    files = SubElement(configuration, "SourceFileSet", language="C99")
    files.extend([Element("SourceFile", name=source) for source in sources])
    return _document(root)


def _abilities(kind: str, version: int) -> list[str]:
    steps = ["canHandleVariableCommunicationStepSize"] * (kind == "CoSimulation")
    if version == 2:
        own_memory = "canNotUseMemoryManagementFunctions"
        return [*steps, own_memory, "canGetAndSetFMUstate", "providesDirectionalDerivative"]
    events = ["needsCompletedIntegratorStep"] * (kind == "ModelExchange")
    derivatives = ["providesDirectionalDerivatives", "providesAdjointDerivatives"]
    return [*steps, *events, "canGetAndSetFMUState", *derivatives]


def _variables(model: Model) -> Iterator[_Variable]:
    inputs = {k: column for k, column in enumerate(model.columns) if column.kind != "ignored"}
    labels = list(map(str, labels_of(model)))
    wanted = [f"p_{label}" for label in labels] or model.targets
    names = iter(identifiers([*(c.name for c in inputs.values()), *wanted], _RESERVED.split()))
    ranges, start = ranges_of(model), typical_row(model)

    yield _Variable(0, "time", "The simulation's time, on which no output depends", "independent")
    for k, column in inputs.items():
        text, (low, high) = visible(column.name), ranges[:, k]
        if whole := column.kind == "category":
            codes = (f"{n} = {quoted(category)}" for n, category in enumerate(column.categories))
            text, low = f"{text}: {', '.join(codes)}, -1 = missing", -1
        text += ", in seconds since 1970-01-01 UTC" * (column.kind == "time")
        yield _Variable(1 + k, next(names), text, "input", whole, low, high, start[k])

    first, bounds = 1 + len(model.columns), model.network.bounds
    for o, target in enumerate(labels or model.targets):
        text = f"The probability of {quoted(target)}" if labels else visible(target)
        ends = (
            (0, 1) if labels else (bounds[o].low, bounds[o].high) if bounds else (-np.inf, np.inf)
        )
        yield _Variable(first + o, next(names), text, "output", False, *ends)
    text = f"0, plus {MISSING} if an input is missing, plus {OUT_OF_RANGE} if one is out of range"
    yield _Variable(first + len(wanted), "input_status", text, "output", whole=True)


def _element(variable: _Variable, version: int) -> Element:
    common = {
        "name": variable.name,
        "valueReference": str(variable.reference),
        "description": variable.description,
        "causality": variable.causality,
        "variability": "discrete" if variable.whole else "continuous",
    }
    numbers = {"min": variable.low, "max": variable.high, "start": variable.start}
    typed = {
        key: str(int(value)) if variable.whole else in_full(value)
        for key, value in numbers.items()
        if np.isfinite(value)
    }
    if version == 3:
        return Element("Int32" if variable.whole else "Float64", common | typed)
    element = Element("ScalarVariable", common)
    SubElement(element, "Integer" if variable.whole else "Real", typed)
    return element


def _document(root: Element) -> bytes:
    indent(root)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode").encode() + b"\n"
