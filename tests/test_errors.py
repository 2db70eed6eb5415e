import pickle

from rbfront.cli.options import flag
from rbfront.errors import ParameterError


def test_a_refusal_names_parameters_as_its_caller_spells_them():
    text = "$search cannot fit 'max_units=$5'. Lower $max_units."
    error = pickle.loads(pickle.dumps(ParameterError(text, "max_units", search="de")))
    assert str(error) == "search='de' cannot fit 'max_units=$5'. Lower max_units."
    assert (
        error.worded(flag, "{} {}") == "--search de cannot fit 'max_units=$5'. Lower --max-units."
    )
