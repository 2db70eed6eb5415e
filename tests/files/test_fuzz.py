"""Whatever a file holds, the outcome is a table or one plain error.

RBFRONT_FUZZ_CASES sets the number of damaged files of each format.
"""

import io
import os
import random
import zipfile

import pandas as pd
import pytest
from files.one_table import CLEAN, CSV, SHEET, workbook

from rbfront.files import write_csv

N_CASES = int(os.environ.get("RBFRONT_FUZZ_CASES", 60))
TEXTS = [
    CSV,
    "Title\n\nDate;Time;x\n13/03/2024;18.00.00;1,5\n14/03/2024;19.00.00;2,5\n\nA note\n",
    '# a b\n1 "x y"\n2 z\n',
    "t\tshare\tok\n2024-01-01T10:00+01:00\t5%\ttrue\n2024-01-02 3:00\t7%\tfalse\n",
]
PIECES = [
    *(bytes([byte]) for byte in b',;\t|"\n\r #%$:.-e09A<>/\0\xff'),
    *(b"NA", b"inf", b"1e999", b"9" * 30, b"\n\n", b"0000-00-00", b"25:61", b"\xef\xbb\xbf"),
]


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 5)):
        start, other = rng.randint(0, len(content)), rng.randint(0, len(content))
        new = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), content[other : other + 9]])
        content[start : start + rng.choice([0, 1, 1, 8])] = new
    return bytes(content)


def with_a_damaged_part(content, rng):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(io.BytesIO(), "w") as new:
        chosen, stream = rng.choice([*["xl/worksheets/sheet1.xml"] * 20, *old.namelist()]), new.fp
        for part in old.namelist():
            new.writestr(part, damaged(old.read(part), rng) if part == chosen else old.read(part))
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["text", "xlsx", "sheet", "parquet"])
def test_a_damaged_file_gives_a_table_or_a_message_that_names_it(read, kind):
    book, parquet = workbook(Data=[*SHEET, [1, "tin", "=A1"]]), pd.DataFrame(CLEAN).to_parquet()
    make = {
        "text": lambda rng: damaged(rng.choice(TEXTS).encode(), rng),
        "xlsx": lambda rng: damaged(book, rng),
        "sheet": lambda rng: with_a_damaged_part(book, rng),
        "parquet": lambda rng: damaged(parquet, rng),
    }[kind]
    for seed in range(N_CASES):
        try:
            table = read(make(random.Random(seed)))
            write_csv(io.StringIO(), pd.DataFrame({"new one": range(len(table))}), table)
            assert table.frame().shape == (len(table), len(table.columns))
        except (ValueError, OSError) as error:
            assert "/table" in str(error).replace("\\", "/"), seed
