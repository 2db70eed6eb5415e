import pytest

from rbfront.training.blas_threads import serial_blas


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """As in a fit. On matrices this small, more threads only wait for each other."""
    with serial_blas():
        yield
