import pandas as pd
import pytest

from rbfront.data.inputs import learn_columns, raw_numbers
from rbfront.files import read_table


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5D+02", "\N{MINUS SIGN}2", "1 000"], [150, -2, 1000]),
        (["12.5%", "7%"], [0.125, 0.07]),
        (["18:30", "6:00 am"], [66_600, 21_600]),
        (["18.00.00", "19.00.30"], [64_800, 68_430]),
        (["13.01.1970", "02.01.1970"], [12 * 86_400, 86_400]),
        (["2 Jan 1970 0:01", "1970-01-03"], [86_460, 172_800]),
        (["1970-01-01T02", "1970-01-01T02:00+01:00"], [7200, 3600]),
    ],
)
def test_text_means_the_same_in_a_frame_and_in_a_file(tmp_path, cells, expected):
    frame = pd.DataFrame({"v": cells, "y": 0.5})
    frame.to_csv(tmp_path / "table.csv", index=False)
    for table in frame, read_table(tmp_path / "table.csv").frame():
        assert raw_numbers(table, learn_columns(table), True, "it")[:, 0].tolist() == expected


@pytest.mark.parametrize("cells", [["7", "5%"], [7, "5%"], ["7", "12:30", "8"]])
def test_a_frame_refuses_cells_in_another_unit(cells):
    frame = pd.DataFrame({"v": cells})
    with pytest.raises(ValueError, match="must hold numbers, but row 1"):
        raw_numbers(frame, learn_columns(frame), True, "it")
