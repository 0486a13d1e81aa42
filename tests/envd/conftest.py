import pytest

from tests.support.referees import NativeSeat, PythonSeat, Table


@pytest.fixture(params=[NativeSeat, PythonSeat], ids=["c", "python"])
def table(request, tmp_path):
    with Table(request.param, tmp_path) as opened:
        yield opened
