"""The manual's examples run as they are printed, and its links and names lead somewhere."""

import io
import re
import shlex
import shutil
import subprocess
from contextlib import chdir, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import pytest
import typer
from numpy.testing import assert_allclose

from rbfront import RBFClassifier, RBFForecaster, load, report
from rbfront.cli import main
from rbfront.cli.commands import app
from rbfront.export import FORMATS

ROOT = Path(__file__).parents[1]
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
MEASUREMENTS = {"accuracy.md", "speed.md"}  # Their commands take minutes, and need data.
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
NUMBER = re.compile(r"-?\d+\.?\d*")


def text_of(page):
    return page.read_text("utf-8")


def prose(page):
    return BLOCK.sub("", text_of(page))


def run_command(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "rbfront":  # A process of its own would spend seconds on imports.
        assert main(arguments) == 0, line
    elif shutil.which(program) or program.startswith("./"):
        print(subprocess.check_output([program, *arguments], text=True))
    else:
        pytest.skip(f"needs {program}")


def run_page(page, names):
    """Run its blocks in order, and return what each printed."""
    printed = []
    for language, code in BLOCK.findall(text_of(page)):
        with redirect_stdout(io.StringIO()) as output:
            if language == "python":
                exec(compile(code, page.name, "exec"), names)
            elif language == "c":  # Its first line is /* name */.
                Path(code.split()[1]).write_text(code)
            elif language == "sh":
                for line in code.replace("\\\n", "").splitlines():
                    run_command(line)
            else:
                assert language in ("", "text", "shell")
                continue
        printed.append(output.getvalue())
    return printed


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Runs a page once, in an empty folder. Gives its variables, `folder` and `printed`."""
    done = {}

    def example(page):
        if page not in done:
            continues = "examples continue the README's" in " ".join(prose(page).split())
            names = dict(vars(example(README))) if continues else {}
            folder = tmp_path_factory.mktemp(page.stem)
            with chdir(folder), pytest.MonkeyPatch.context() as patch:
                patch.syspath_prepend(folder)
                printed = run_page(page, names)
            done[page] = SimpleNamespace(**names | {"folder": folder, "printed": printed})
        return done[page]

    yield example
    plt.close("all")


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if p.name not in MEASUREMENTS and re.search(r"```(python|sh)\n", text_of(p))],
    ids=lambda page: page.name,
)
def test_the_examples_run(example, page):
    assert example(page).printed


def test_the_readme_shows_what_its_example_prints(example):
    shown = dict(BLOCK.findall(text_of(README)))["text"]
    printed = example(README).printed[0]

    def words(text):
        return re.findall(r"\w+", NUMBER.sub("0", text))

    def numbers(text):
        return np.array(NUMBER.findall(text), dtype=float)

    assert words(printed) == words(shown)
    # Another processor's rounding sends the search another way, as another seed does.
    assert_allclose(numbers(printed)[:-3], numbers(shown)[:-3], rtol=0.3, atol=0.02)
    assert_allclose(numbers(printed)[-3:], numbers(shown)[-3:], atol=0.1)  # That is the noise.


def test_the_tables_intervals_hold_about_their_share(example):
    ran = example(DOCS / "tables.md")
    assert 0.8 < ran.covered < 0.99


def test_the_spreadsheet_classifier_predicts_the_planned_parts(example):
    ran = example(DOCS / "tables.md")
    outcomes, planned = ran.parts["Outcome"][300:], pd.read_csv(ran.folder / "planned.csv")
    assert np.mean(planned["predicted_Outcome"] == outcomes.to_numpy()) >= 0.85
    assert_allclose(planned[[f"probability_{c}" for c in set(outcomes)]].sum(axis=1), 1)
    sheet = openpyxl.load_workbook(ran.folder / "calculator.xlsx")["Predict"]
    assert any(cell.data_type == "f" for row in sheet for cell in row)


def test_the_surrogate_finds_the_known_optimum(example):
    ran = example(DOCS / "surrogates.md")
    mass = 0.1  # The closed form for a white-noise force on an undamped structure
    tuning = np.sqrt(1 + mass / 2) / (1 + mass)
    damping = np.sqrt(mass * (1 + 3 * mass / 4) / (4 * (1 + mass) * (1 + mass / 2)))
    assert_allclose(ran.best.x, [tuning, damping], atol=0.015)
    assert not ran.model.is_extrapolating([ran.best.x])[0]


def test_derivatives_and_cheap_runs_predict_the_runs_that_were_not_made(example):
    ran = example(DOCS / "surrogates.md")
    assert ran.adjoint.score(ran.X[8:], ran.fine[8:]) > 0.9
    assert ran.mixed.score(ran.X[8:], ran.fine[8:]) > 0.9


def test_the_beam_comes_near_to_its_least_mass(example):
    assert 120 * (1 - 1e-9) <= example(DOCS / "optimising.md").result.fun < 130


def test_the_calibration_runs_in_c_within_its_bound(example):
    ran = example(DOCS / "calibration.md")
    volts = 3.7 + 0.1 * np.log(0.5) + 0.4 * 0.5**3 - 0.05 * np.exp(2000 / 300 - 7)
    (output,) = [text for text in ran.printed if NUMBER.fullmatch(text.strip())]
    assert abs(float(output) - volts) < 0.005
    assert load(ran.folder / "cell.json").front_.to_frame()["n_params"].max() <= 32


def test_the_forecast_comes_near_to_the_noise(example):
    ran = example(DOCS / "forecasting.md")
    assert ran.fortnight.index.equals(ran.use.index[-14:])
    assert np.sqrt(np.mean((ran.fortnight - ran.use[-14:]) ** 2)) < 10  # The noise is 5.


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_reach_their_file_and_heading(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not resolves(link)] == []


def test_the_benchmarks_that_the_manual_cites_exist():
    cited = {name for page in PAGES for name in re.findall(r"benchmarks\.[a-z_]+", text_of(page))}
    assert cited and [name for name in cited if not find_spec(name)] == []


def test_the_commands_page_has_every_command_and_only_real_options():
    commands = typer.main.get_command(app).commands
    options = {
        name
        for command in commands.values()
        for option in command.params
        for name in (*option.opts, *option.secondary_opts)
    }
    page = text_of(DOCS / "command-line.md")
    assert set(re.findall(r"--\w[\w-]*", page)) - options == {"--help", "--version"}
    assert set(commands) <= set(re.findall(r"^\| `(\w+)", page, re.M))


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("api.md", RBFClassifier().get_params(deep=False)),
        ("forecasting.md", RBFForecaster().get_params(deep=False)),
        ("exports.md", FORMATS),
        ("plots.md", report.__all__),
    ],
)
def test_a_page_names_all_of_its_subject(page, names):
    assert set(names) <= set(re.findall(r'`"?(\w+)', prose(DOCS / page)))
