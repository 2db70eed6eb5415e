"""A curve's columns, named by pattern or by range."""

import numpy as np
import pandas as pd
import pytest

from rbfront.cli.patterns import columns_named
from rbfront.files import read_table


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    x = np.linspace(1, 2, 14)
    table = pd.DataFrame(np.outer(x, np.linspace(1, 3, 2000))).add_prefix("u[").add_suffix("]")
    table.iloc[3, 1500:] = np.nan
    path = tmp_path_factory.mktemp("field") / "runs.csv"
    pd.concat([pd.Series(x, name="x*"), table], axis=1).to_csv(path, index=False)
    return path


def test_a_field_with_gaps_is_fitted_summarised_and_predicted(cli, quick, runs):
    model = runs.with_name("model.json")
    fitted = cli("fit", runs, "--target", "u[*]", "--basis", "1", "-o", model, *quick)
    assert "u[0] to u[1999], 2,000 in all" in fitted.out
    assert len(fitted.out.splitlines()) < 20
    runs.with_name("new.csv").write_text("x*\n1.5\n")
    predicted = cli("predict", model, runs.with_name("new.csv")).table
    assert predicted["predicted_u[1999]"][0] == pytest.approx(4.5, abs=0.01)


def test_a_name_comes_before_a_pattern_or_a_range(runs):
    table = read_table(runs)
    assert columns_named(table, ["x*", "u[9]..u[11]"]) == ["x*", "u[9]", "u[10]", "u[11]"]
    for entry, message in (("v*", "no column that matches"), ("u[3]..u[1]", "Swap")):
        with pytest.raises(ValueError, match=message):
            columns_named(table, [entry])
