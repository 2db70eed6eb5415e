import re
import sys
from dataclasses import replace

import pytest
from export.cases import case_named
from numpy.testing import assert_allclose

from rbfront.export import export
from rbfront.model.front import Front
from rbfront.network.storage import compacted

# What the formulas of logarithms, splines, Gaussians and open bounds hold in every model
_SHARED = {0.0, 1.0, 2.0, 0.25, 80.0, sys.float_info.max}


def constants(model):
    """The distinct numbers in the tables and the predicting function of the C file."""
    code = re.sub(r"/\*.*?\*/", "", export(model, "c"), flags=re.S)
    tables = re.findall(r"static const double rbfront_(?!input_)\w+\[.*?;", code, re.S)
    function = re.search(r"^void rbfront_predict\([^;]*?\{.*?^\}", code, re.S | re.M)[0]
    numbers = re.findall(r"\d+\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+", " ".join([*tables, function]))
    return set(map(float, numbers)) - _SHARED


@pytest.mark.parametrize("name", ["clean fit", "small default", "dense default", "fitted field"])
def test_n_params_counts_what_the_c_file_stores(name):
    model = case_named(name).model
    assert model.member.n_params == len(constants(model))


@pytest.mark.parametrize("name", ["logarithms", "learned", "learned trend"])
def test_a_compacted_network_predicts_the_same_with_fewer_numbers(name):
    model, raw = case = case_named(name)
    network = replace(model.network, core=compacted(model.network.core))
    lean = replace(model, front=Front((replace(model.member, network=network),), network.n_units))
    assert_allclose(network.predict(raw).reshape(case.expected.shape), case.expected, rtol=1e-9)
    assert lean.member.n_params < model.member.n_params
    assert len(constants(lean)) < len(constants(model))
