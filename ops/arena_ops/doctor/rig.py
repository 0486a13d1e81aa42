"""A grader of the doctor's own, with things planted around it that no agent should find."""

import asyncio
import os
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from arena_common.settings import Settings
from arena_grading.play.grader import Grader
from arena_ops.home import run_folder
from arena_ops.temporary_grader import grader_in

CLEARING_SECONDS = 30


@dataclass(frozen=True)
class Rig:
    """`token` is in the name of all that is planted, and of every entry file."""

    grader: Grader
    folder: Path
    token: str
    planted: dict[str, object]

    def entry(self, name: str) -> str:
        return f"{name}_{self.token}.py"

    def files(self, entry: str) -> list[Path]:
        """Where sandboxd keeps this entry. It deletes that last, after the container or cgroup."""
        folders = (self.folder / "sandboxes").iterdir()
        return [path for folder in folders if (path := folder / "view" / "code" / entry).exists()]

    def processes(self, entry: str) -> list[int]:
        """The keeper, the host and whatever they fork have the entry among their arguments."""
        return [
            process.pid
            for process in psutil.process_iter(["cmdline"])
            if any(word.endswith(entry) for word in process.info["cmdline"] or ())
        ]

    async def remains(self, entry: str) -> list[str]:
        """What is still there of an ended sandbox, once sandboxd has had time to remove it."""
        deadline = time.monotonic() + CLEARING_SECONDS
        while True:
            left = [*map(str, self.files(entry))] or [f"process {pid}" for pid in self.processes(entry)]
            if not left or time.monotonic() > deadline:
                return left
            await asyncio.sleep(0.02)


@asynccontextmanager
async def open_rig(settings: Settings) -> AsyncIterator[Rig]:
    token = secrets.token_hex(8)
    variable = f"PLANTED_{token}"
    leftovers = [Path(place, f"leftover-{token}") for place in ("/tmp", "/var/tmp", "/dev/shm")]
    with ExitStack() as stack:
        folder = stack.enter_context(run_folder())
        secret = folder / f"secret-{token}"
        secret.write_text("Planted by `arena doctor`.\n")
        secret.chmod(0o644)  # so that only the sandbox can be what hides it
        os.environ[variable] = "planted"
        stack.callback(os.environ.pop, variable)
        for path in leftovers:  # they reach the host where there is no isolation
            stack.callback(_remove_if_there, path)
        others = set(psutil.Process().children())
        async with grader_in(folder, settings.model_copy(update={"metrics_port": 0})) as grader:
            planted: dict[str, object] = {
                "secret": str(secret),
                "variable": variable,
                "leftovers": list(map(str, leftovers)),
                "services": [service.pid for service in set(psutil.Process().children()) - others],
            }
            yield Rig(grader, folder, token, planted)


def _remove_if_there(path: Path) -> None:
    if os.path.exists(path):
        path.unlink()
