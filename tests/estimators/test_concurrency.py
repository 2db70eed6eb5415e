import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from estimators.fronts import assert_same_fit
from estimators.quick import classifier, hill_samples, regressor
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

from rbfront.search import MOEA, DifferentialEvolution, Memetic, Newrb

X, Y = hill_samples()
FITS = {
    "default": (regressor, {}, Y),
    "islands": (regressor, {"search": Memetic(islands=3)}, Y),
    "classes": (classifier, {}, Y > 1),
    "moea": (regressor, {"search": MOEA(8, 100)}, Y),
    "de": (regressor, {"search": DifferentialEvolution(8)}, Y),
    "newrb": (regressor, {"search": Newrb(), "effort": 1}, Y),
}


def fit(name, **params):
    make, own, y = FITS[name]
    return make(cv=2, max_units=6, **own, **params).fit(X, y)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


ORIGINAL_BLAS_THREADS = blas_threads()  # Before any test has fitted anything


@pytest.fixture
def original():
    if max(ORIGINAL_BLAS_THREADS, default=1) == 1:
        pytest.skip("needs a BLAS with several threads")
    return ORIGINAL_BLAS_THREADS


@pytest.mark.parametrize(("backend", "n_jobs"), [("threading", 2), ("threading", 5), ("loky", 2)])
@pytest.mark.parametrize("name", FITS)
def test_a_seed_fixes_the_result_on_any_workers(name, backend, n_jobs):
    with parallel_config(backend=backend):
        model = fit(name, n_jobs=n_jobs)
    assert_same_fit(model, fit(name))


def test_the_seed_and_the_islands_matter():
    one, *others = fit("default"), fit("default", random_state=1), fit("islands")
    assert not any(np.array_equal(one.predict(X), other.predict(X)) for other in others)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_do_not_change_a_fit_that_is_finished_in_blocks(backend):
    many, y = hill_samples(120_000)  # Also enough for joblib to want to map them into memory
    rows = many, y + np.random.default_rng(1).normal(0, 0.2, len(y))  # Too noisy for a dense fit
    with parallel_config(backend=backend):
        model = regressor(cv=2, max_units=2, n_jobs=2).fit(*rows)
    assert_same_fit(model, regressor(cv=2, max_units=2).fit(*rows))


def test_threads_fit_and_predict_at_once():
    shared, start = fit("default"), threading.Barrier(len(FITS))

    def work(name):
        start.wait()
        return shared.predict(X), fit(name, n_jobs=2), shared.predict(X)

    with ThreadPoolExecutor(len(FITS)) as pool:
        outcomes = list(pool.map(work, FITS))
    for name, (before, model, after) in zip(FITS, outcomes, strict=True):
        assert_same_fit(model, fit(name))
        assert_array_equal([before, after], [shared.predict(X)] * 2)


def test_a_parallel_grid_search_scores_as_a_serial_one():
    def scores(n_jobs):
        model = regressor(cv=2, n_jobs=n_jobs)
        grid = GridSearchCV(model, {"max_units": [0, 3]}, cv=2, n_jobs=n_jobs, error_score="raise")
        return grid.fit(X, Y).cv_results_["mean_test_score"]

    trend_alone, with_units = parallel = scores(2)
    assert_array_equal(parallel, scores(1))
    assert trend_alone < 0.5 < 0.95 < with_units


def test_blas_is_serial_until_the_last_of_overlapping_fits_ends(original):
    first_began, second_began, seen = threading.Event(), threading.Event(), set()

    class First(Memetic):
        def advance(self, *arguments):
            first_began.set()
            assert second_began.wait(60)
            return super().advance(*arguments)

    class Second(Memetic):
        def advance(self, *arguments):
            second_began.set()
            first.result()
            seen.update(blas_threads())
            return super().advance(*arguments)

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(regressor(search=First()).fit, X, Y)
        assert first_began.wait(60)
        regressor(search=Second()).fit(X, Y)
    assert seen == {1} and blas_threads() == original


def test_after_a_fit_another_thread_can_still_limit_blas(original):
    def limited():
        with threadpool_limits(1, "blas"):
            return blas_threads()

    fit("default")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(limited).result() == {1}
    assert blas_threads() == original


def test_an_error_in_a_search_reaches_the_caller_and_restores_blas(original):
    class Failing(Memetic):
        def advance(self, *arguments):
            raise ZeroDivisionError

    model = regressor(search=Failing(), cv=2)
    with pytest.raises(ZeroDivisionError):
        model.fit(X, Y)
    assert blas_threads() == original and not hasattr(model, "front_")
