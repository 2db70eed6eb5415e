"""What each rule of the default search is worth: the change in error and time without it.

Figures are geometric means over the cases, of a fit without the rule over the default fit. Times
are processor seconds. The held-out sets are left out, since this benchmark chooses defaults.
"""

from dataclasses import fields

import pandas as pd

from benchmarks.cases import SUITES, Case, cases
from benchmarks.tables import argument_parser, geometric_mean, print_table, timed
from rbfront import RBFClassifier, RBFRegressor
from rbfront.search import Memetic
from rbfront.search.memetic.policy import Policy

RULES = [field.name for field in fields(Policy) if field.type is bool]


def measure(case: Case, policy: Policy) -> dict[str, float]:
    search = type("Ablated", (Memetic,), {"policy": policy})()
    model = (RBFClassifier if case.classifies else RBFRegressor)(search, random_state=case.split)
    _, seconds = timed(model.fit, case.X_train, case.y_train)
    predicted = model.predict(case.X_test)
    if case.classifies:
        error = case.class_scores(predicted, model.predict_proba(case.X_test))["log_loss"]
    else:
        error = case.test_error(predicted)
    return {"error": error, "time": seconds}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=["simulators-100"])
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--rules", nargs="+", choices=RULES, default=RULES)
    options = parser.parse_args()
    for suite in options.suites:
        chosen = list(
            cases(options.data, suite, sets=options.sets, splits=options.splits, held_out=False)
        )
        if not chosen:
            parser.error(f"--sets names no development set of {suite}.")
        measure(chosen[0], Policy())  # Loads the kernels.
        default, rows = pd.DataFrame(measure(case, Policy()) for case in chosen), []
        for rule in options.rules:
            policy = Policy(**{rule: False})
            ratios = pd.DataFrame(measure(case, policy) for case in chosen) / default
            worst = {"worst error": ratios["error"].max()}
            rows.append({"without": rule, **ratios.apply(geometric_mean), **worst})
        print_table(suite, pd.DataFrame(rows))


if __name__ == "__main__":
    main()
