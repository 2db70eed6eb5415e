import pytest


def test_commands_pick_by_worst_case_and_by_numbers(cli, model, data):
    front = cli("show", model, "--csv").table.set_index("n_units")
    leanest = front["n_params"].idxmin()
    commands = ("predict", model, data), ("export", model, "--to", "python"), ("sensitivity", model)
    for command in commands:
        expected = cli(*command, "--units", leanest).out
        assert expected != cli(*command).out
        assert cli(*command, "--largest-error", 99).out == expected
        assert cli(*command, "--max-params", front["n_params"].min()).out == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--max-error", 1e-9), "use --largest-error"),
        (("--largest-error", 1e-9), "A fit with --loss worst"),
        (("--max-params", 1), "--max-params 1 excludes"),
        (("--units", 1, "--max-params", 50), "Give only one"),
    ],
)
def test_a_refusal_speaks_of_options(cli, model, data, options, message):
    assert message in cli("predict", model, data, *options).error


def test_fit_takes_a_budget_and_states_the_worst_case(cli, fit, data, tmp_path):
    done = fit(data, tmp_path / "lean.json", "--loss", "worst", "--max-params", 28)
    front = cli("show", tmp_path / "lean.json", "--csv").table
    assert front["n_params"].max() <= 28
    stated = front.loc[front["chosen"], "largest_error"].item()
    assert f"largest error {stated:.4g}" in " ".join(done.out.split())
