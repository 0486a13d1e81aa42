"""Which sandbox back ends work on this machine."""

import asyncio
import functools
import hashlib
import secrets
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from arena_common.errors import ArenaError
from arena_common.settings import Settings
from arena_grading.play.runtimes import unfit_for_final
from arena_sandboxd.backends import image, python_root
from arena_sandboxd.backends.choice import choose_backend
from arena_sandboxd.backends.container import ENGINE_ERRORS, connect
from arena_sandboxd.folders import work_folder
from arena_sandboxd.sandbox import SandboxError
from arena_sandboxd.usable_cores import usable_cores
from tests.support.machine.needs import missing

TEST_IMAGE = "othello-arena-grader:test"


def require_backend(name):
    if reason := _why_not(name):
        missing(reason)


def isolating_backends():
    """Those that work here, the lightest first. There must be one."""
    return [name for name in ("bubblewrap", "docker") if not _why_not(name)] or require_backend("bubblewrap")


def best_backend():
    return "process" if _why_not("bubblewrap") else "bubblewrap"


def final_flags():
    """What `final start` needs where the best back end is not fit to grade, as on a newer Python."""
    return ["--accept-sandbox"] if unfit_for_final(_runtime(best_backend())) else []


@functools.cache
def _runtime(name):
    with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
        return thread.submit(asyncio.run, _probe(name)).result()


@functools.cache
def _why_not(name):
    try:
        if name == "docker":
            _build_test_image()
        _runtime(name)
    except ArenaError as error:
        return str(error)
    return None


async def _probe(name):
    settings = Settings(sandbox=name, grader_image=TEST_IMAGE, arena_id=f"probe-{secrets.token_hex(4)}")
    with tempfile.TemporaryDirectory(prefix="arena-", dir="/tmp") as run_dir:
        Path(run_dir).chmod(0o711)
        with work_folder(Path(run_dir)) as work:
            async with choose_backend(settings, work, usable_cores(None)) as (_, found):
                return found


def has_image(tag):
    with suppress(SandboxError, *ENGINE_ERRORS), closing(connect()) as api:
        return bool(api.inspect_image(tag))
    return False


def _build_test_image():
    """A second tag names what the image was made from, so that a current one is used again."""
    sources = (image.dockerfile(), Path(image.__file__), Path(python_root.__file__))
    digest = hashlib.sha256(sys.version.encode() + b"".join(path.read_bytes() for path in sources))
    repository, _, tag = TEST_IMAGE.partition(":")
    current = f"{TEST_IMAGE}-{digest.hexdigest()[:12]}"
    if not has_image(current):
        image.build_image(current, base="local")
    with closing(connect()) as api:
        api.tag(current, repository, tag)
