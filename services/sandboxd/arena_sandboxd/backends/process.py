"""The back end with no isolation: the agent is an ordinary process of sandboxd's user."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from arena_common.settings import Settings
from arena_proto.v1.sandboxd_pb2 import SandboxCommand
from arena_sandboxd.backends import python_root
from arena_sandboxd.backends.child_sandbox import ChildSandbox
from arena_sandboxd.backends.process_tree import ProcessTree
from arena_sandboxd.folders import SandboxFolder
from arena_sandboxd.sandbox import Backend, Limit, Sandbox


class ProcessBackend:
    name = "process"
    isolated = False
    limits_remedy = "the process back end has no isolation; choose docker or bubblewrap"

    def __init__(self, python: Path | None = None) -> None:
        self._python = str(python or sys.executable)

    @property
    def unenforced(self) -> list[Limit]:
        return list(Limit)

    def sandbox(self, plan: SandboxCommand.Start, folder: SandboxFolder) -> Sandbox:
        return ProcessSandbox(plan, folder, self._python)


@asynccontextmanager
async def open_backend(settings: Settings, work: Path) -> AsyncIterator[Backend]:
    await asyncio.to_thread(python_root.write_bytecode, python_root.numpy_folder())
    yield ProcessBackend(settings.process_python)


class ProcessSandbox(ChildSandbox):
    agent_can_kill_keeper = True

    def __init__(self, plan: SandboxCommand.Start, folder: SandboxFolder, python: str) -> None:
        super().__init__(plan, folder)
        self._python = python

    @property
    def _home(self) -> Path:
        return self.folder.path / "home"

    def _environment(self) -> dict[str, str]:
        """/tmp is the machine's own here, and a home there would outlast the trial."""
        return super()._environment() | {"HOME": str(self._home)}

    async def _launch(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        self._home.mkdir()
        arguments = self.keeper_arguments(self.folder.view, str(python_root.numpy_folder()))
        keeper, reports, orders = await self._spawn([self._python, *arguments])
        self.tree = ProcessTree(keeper)
        self.tree.pin(self.core)
        self._watch_limits()
        return reports, orders

    async def start(self) -> None:
        await super().start()
        self.tree.members()  # records the agent host, in case it kills its keeper
