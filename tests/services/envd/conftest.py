import pytest

from tests.support.play.referees import NativeSeat, PythonSeat, RelayedSeat, Table


@pytest.fixture(params=[NativeSeat, RelayedSeat, PythonSeat], ids=["c", "relay", "python"])
def table(request, tmp_path):
    with Table(request.param, tmp_path) as opened:
        yield opened
