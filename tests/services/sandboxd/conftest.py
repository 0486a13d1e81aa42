import functools
from contextlib import ExitStack
from unittest import mock

import pytest

from arena_sandboxd import cgroups
from arena_sandboxd.backends import python_root
from tests.services.sandboxd.harness import WITH_DOCKER_AS_LONG, fresh_settings, serving
from tests.support.machine.quick_sandboxes import SHORTCUTS
from tests.support.machine.sandboxes import require_backend

# bubblewrap has three ways to limit and pause. Hiding cgroups from it shows the other two on any machine.
VARIANTS = [*WITH_DOCKER_AS_LONG, "bubblewrap-without-v1", "bubblewrap-without-cgroups"]

write_bytecode_once = functools.cache(python_root.write_bytecode)


@pytest.fixture(scope="module")
def quick_starts():
    """test_probe.py has whole starts."""
    with mock.patch.object(python_root, "write_bytecode", write_bytecode_once), ExitStack() as stack:
        for shortcut in SHORTCUTS:
            stack.enter_context(shortcut())
        yield


@pytest.fixture(scope="module", params=VARIANTS)
async def sandboxd(request, quick_starts):
    backend, _, hidden = request.param.partition("-without-")
    require_backend(backend)
    with pytest.MonkeyPatch.context() as patch, fresh_settings(sandbox=backend) as settings:
        patch.setenv("PLANTED_SECRET", "planted")
        if hidden == "v1":
            patch.setattr(cgroups, "V1_CONTROLLERS", ())
        if hidden == "cgroups":
            patch.setattr(cgroups, "own_groups", dict)
        async with serving(settings) as client:
            yield client


@pytest.fixture
def settings(quick_starts):
    with fresh_settings(sandbox="process") as settings:
        yield settings
