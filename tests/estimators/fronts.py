"""Comparing fits to the last bit."""

from dataclasses import asdict

from numpy.testing import assert_equal
from pandas.testing import assert_frame_equal


def assert_same_fit(one, other):
    assert_frame_equal(one.front_.to_frame(), other.front_.to_frame(), check_exact=True)
    assert_frame_equal(one.history_, other.history_, check_exact=True)
    assert_equal(*([asdict(member.network.core) for member in fit.front_] for fit in (one, other)))
