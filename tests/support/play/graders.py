"""A real envd and sandboxd for a test, forked so that neither repeats its imports."""

from contextlib import AsyncExitStack, asynccontextmanager
from unittest import mock

from arena_ops import temporary_grader
from tests.support.machine.forks import ForkedService


@asynccontextmanager
async def forked_grader(settings, envd_address=None):
    async with AsyncExitStack() as stack:
        with mock.patch.object(temporary_grader, "Service", ForkedService):
            grader = await stack.enter_async_context(
                temporary_grader.temporary_grader(settings, envd_address)
            )
        yield grader
