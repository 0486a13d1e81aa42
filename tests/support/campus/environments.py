"""Runs other people's servers, each from a Python environment of its own under `.venv`."""

import asyncio
import fcntl
import subprocess
import sys
import tempfile
import venv
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp

from tests.support.machine.needs import missing

HERE = Path(__file__).parent
ENVIRONMENTS = HERE.parents[2] / ".venv"


def python_of(name):
    """The interpreter of `.venv/NAME`, which is built again whenever `NAME-requirements.txt` changes."""
    folder, requirements = ENVIRONMENTS / name, HERE / f"{name}-requirements.txt"
    python, stamp = folder / "bin/python", folder / ".installed"
    wanted = f"{sys.version}\n{requirements.read_text()}"
    ENVIRONMENTS.mkdir(exist_ok=True)
    with open(ENVIRONMENTS / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (stamp.exists() and stamp.read_text() == wanted):
            venv.create(folder, clear=True, symlinks=True)
            pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"]
            install = [*pip, "install", "--no-compile", "--no-deps", "--requirement", requirements]
            done = subprocess.run(install, capture_output=True, text=True)
            if done.returncode:
                missing(f"pip could not install {requirements.name}: {done.stderr[-1000:]}")
            stamp.write_text(wanted)
    return python


@asynccontextmanager
async def running(name, arguments, ready_url):
    """Runs that environment's Python in a temporary folder. Yields the JSON at `ready_url`, once it answers.

    The server writes to this process's stderr, so pytest shows its log when a test fails.
    """
    python = await asyncio.to_thread(python_of, name)
    with tempfile.TemporaryDirectory(prefix=f"{name}-") as folder:
        # Without -I, this folder's openedx.py would pass for the package that Open edX's library looks for.
        process = await asyncio.create_subprocess_exec(
            python, "-I", *arguments, cwd=folder, env={}, stdin=subprocess.DEVNULL
        )
        try:
            yield await _first_answer(name, process, ready_url)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


async def _first_answer(name, process, url):
    while process.returncode is None:
        with suppress(aiohttp.ClientConnectionError):
            return await call("GET", url)
        await asyncio.sleep(0.05)
    raise RuntimeError(f"{name} ended with status {process.returncode} before it answered; see its stderr")


async def call(method, url, body=None):
    async with aiohttp.request(method, url, json=body, raise_for_status=True) as reply:
        return None if reply.status == 204 else await reply.json()
