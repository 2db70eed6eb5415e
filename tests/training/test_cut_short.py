"""A stage that used up its own share of the time cuts a fit short, though the whole has time."""

import pytest
from estimators.quick import hill_samples, regressor
from sklearn.exceptions import ConvergenceWarning

from rbfront.search.memetic import search
from rbfront.training import fitting


@pytest.mark.parametrize(("owner", "stage"), [(search, "lend"), (fitting.Screening, "of")])
def test_a_stage_that_ran_out_of_time_is_reported(monkeypatch, owner, stage):
    X, y = hill_samples(40)
    assert not regressor(max_time=1e6).fit(X, y).cut_short_

    run = getattr(owner, stage)
    monkeypatch.setattr(owner, stage, lambda *given: run(*given[:-1], given[-1].within(0)))
    with pytest.warns(ConvergenceWarning, match="cut the search short"):
        assert regressor(max_time=1e6).fit(X, y).cut_short_
