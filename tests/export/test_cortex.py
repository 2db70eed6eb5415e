import shutil

import pytest
from export.cases import Case, case_named
from export.test_c import stated_error

from benchmarks.cortex.board import PROGRAMS, run_on_board
from rbfront.export import export
from rbfront.export.rows import drawn_rows


@pytest.mark.skipif(not all(map(shutil.which, PROGRAMS)), reason=f"needs {' and '.join(PROGRAMS)}")
def test_a_cortex_m4_gives_the_stated_error():
    model = case_named("learned").model
    case = Case(model, drawn_rows(model)[:500])
    source = export(model, "c", precision="single", X=case.raw)
    outputs, costs = run_on_board(source, case.raw)
    # Newlib rounds its functions otherwise, and the compiler fuses multiplications.
    assert stated_error(source) / 4 < case.error(outputs) <= stated_error(source)
    assert 0 < costs["check"].instructions < costs["predict"].instructions
    assert costs["predict"].stack < costs["gradient"].stack < 2000
