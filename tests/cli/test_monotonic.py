import numpy as np
import pandas as pd

import rbfront


def test_a_sign_is_taken_by_name_and_its_cost_is_printed(cli, quick, tmp_path):
    table, output = tmp_path / "runs.csv", tmp_path / "model.json"
    runs = pd.DataFrame(np.random.default_rng(0).random((40, 2)), columns=["load", "heat"])
    runs.assign(life=runs["load"] + runs["heat"] ** 2).to_csv(table, index=False)
    command = "fit", table, "--target", "life", "-o", output, *quick, "--monotonic"

    printed = " ".join(cli(*command, "load=-1").out.split())

    assert "proved for every size" in printed
    assert "The rows may contradict them" in printed
    assert rbfront.load(output).gradient(runs)[:, 0].max() <= 0
    assert "--monotonic must be COLUMN=1" in cli(*command, "load=up").error
