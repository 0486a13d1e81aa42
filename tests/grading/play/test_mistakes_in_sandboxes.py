"""What the server says about ordinary mistakes. tests/kit/test_mistakes.py is the kit's side."""

import pytest

from arena_client.play.smoke import smoke_test
from arena_common.settings import Settings
from tests.support.data.mistakes import BOARDS, LIMITS, MISTAKES
from tests.support.machine.sandboxes import TEST_IMAGE, require_backend
from tests.support.play.graders import forked_grader

pytestmark = pytest.mark.long


@pytest.fixture(scope="module", params=["bubblewrap", pytest.param("docker", marks=pytest.mark.extra)])
async def grader(request):
    require_backend(request.param)
    async with forked_grader(Settings(sandbox=request.param, grader_image=TEST_IMAGE)) as grader:
        yield grader


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake.name)
async def test_the_server_names_the_cause(grader, mistake):
    async def on_one_board(code):
        async with grader.cores(1) as core:
            return await smoke_test(lambda where: grader.seat(code, where, LIMITS, core), LIMITS, BOARDS)

    await mistake.judge(on_one_board)
