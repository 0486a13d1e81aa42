"""The back end for Linux without Docker: namespaces, a seccomp filter, and a cgroup for each sandbox."""

import asyncio
import itertools
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import psutil

from arena_client.limits import MIB
from arena_common.settings import Settings
from arena_proto.v1.sandboxd_pb2 import SandboxCommand
from arena_sandboxd.backends import python_root, syscalls
from arena_sandboxd.backends.child_sandbox import ChildSandbox
from arena_sandboxd.backends.process_tree import ProcessTree
from arena_sandboxd.cgroups import Cgroup, obtain_controllers, open_arena_group
from arena_sandboxd.folders import SandboxFolder
from arena_sandboxd.sandbox import (
    HOSTNAME,
    NOBODY,
    NUMPY_FOLDER,
    SHM_BYTES,
    VIEW,
    Backend,
    Limit,
    Sandbox,
    SandboxError,
)

# Above the ids that systemd and /etc/subuid hand out, and well below 2**31.
SPARE_USERS = range(0x7000_0000, 0x7E00_0000)


@dataclass
class BubblewrapBackend:
    name = "bubblewrap"
    isolated = True

    bwrap: str
    setpriv: str | None  # only root can change user
    root: Path
    seccomp_filter: Path
    cgroup: Cgroup
    cgroup_problem: str
    # From a random start, so that two arenas on one machine don't share users.
    users: "itertools.count[int]" = field(
        default_factory=lambda: itertools.count(secrets.choice(SPARE_USERS))
    )

    @property
    def unenforced(self) -> list[Limit]:
        counts_tasks = self.cgroup.limits_tasks or _tasks_are_counted_by_namespace() or self.setpriv
        enforced = {
            Limit.memory: self.cgroup.limits_memory,
            Limit.processes: counts_tasks,
            Limit.pause: self.cgroup.freezes,
        }
        return [limit for limit in enforced if not enforced[limit]]

    @property
    def limits_remedy(self) -> str:
        return self.cgroup_problem or (
            "the kernel must be Linux 5.2 or later and, if there is swap, account for it (`swapaccount=1`)"
        )

    def sandbox(self, plan: SandboxCommand.Start, folder: SandboxFolder) -> Sandbox:
        return BubblewrapSandbox(plan, folder, self)


@asynccontextmanager
async def open_backend(settings: Settings, work: Path) -> AsyncIterator[Backend]:
    if sys.platform != "linux":
        raise SandboxError("it needs Linux")
    bwrap = _program("bwrap", package="bubblewrap")
    setpriv = _program("setpriv", package="util-linux") if os.geteuid() == 0 else None
    _check_work_folder(work, other_users=setpriv is not None)
    stage = work / "runtime"
    try:
        await asyncio.to_thread(_stage, stage)
        problem = await asyncio.to_thread(obtain_controllers)
        async with open_arena_group(settings.arena_id) as cgroup:
            yield BubblewrapBackend(bwrap, setpriv, stage / "root", stage / "seccomp", cgroup, problem)
    finally:
        await asyncio.to_thread(shutil.rmtree, stage, ignore_errors=True)


def _program(name: str, package: str) -> str:
    if path := shutil.which(name):
        return path
    raise SandboxError(f"{name} is not installed; run `sudo apt-get install {package}`")


def _check_work_folder(work: Path, *, other_users: bool) -> None:
    # The other commands make their run folder in the temporary one, whatever ARENA_RUN_DIR says.
    remedy = "set TMPDIR (for `arena serve`, ARENA_RUN_DIR) to another folder"
    if os.statvfs(work).f_flag & os.ST_NOEXEC:
        raise SandboxError(f"{work} is mounted noexec; {remedy}")
    for folder in work.resolve().parents if other_users else ():
        if not folder.stat().st_mode & 0o001:
            raise SandboxError(f"a sandbox's user can't pass through {folder}; {remedy}")


def _stage(stage: Path) -> None:
    python_root.stage_python(stage / "root")
    python_root.stage_numpy(stage / "root")
    (stage / "seccomp").write_bytes(syscalls.bubblewrap_filter())


def _tasks_are_counted_by_namespace() -> bool:
    """Before Linux 5.14, RLIMIT_NPROC counts all of a user's processes, inside the sandbox or not."""
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (5, 14)


class BubblewrapSandbox(ChildSandbox):
    def __init__(self, plan: SandboxCommand.Start, folder: SandboxFolder, backend: BubblewrapBackend) -> None:
        super().__init__(plan, folder)
        self._backend = backend
        self._cgroup = backend.cgroup.child(folder.name)

    async def _launch(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        read_end, write_end = os.pipe()
        with os.fdopen(read_end, "rb") as info:
            with os.fdopen(write_end, "wb"), self._backend.seccomp_filter.open("rb") as seccomp:
                command = [*self._become_own_user(), *self._bwrap_command(write_end, seccomp.fileno())]
                _, reports, orders = await self._spawn(command, pass_fds=(write_end, seccomp.fileno()))
            try:
                await asyncio.to_thread(self._confine, info)
            except (json.JSONDecodeError, ProcessLookupError, psutil.NoSuchProcess) as error:
                await self._settle(reported=False)
                raise self._launch_failure() from error
        if {Limit.memory, Limit.processes}.intersection(self._backend.unenforced):
            self._watch_limits()
        return reports, orders

    def _launch_failure(self) -> SandboxError:
        return SandboxError(
            f"{self.output.last_line().rstrip('.')}; it needs bubblewrap 0.8 or later and unprivileged "
            "user namespaces, which most containers and some distributions forbid "
            "(on Ubuntu, `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` allows them)"
        )

    def _become_own_user(self) -> list[str]:
        """bwrap's --uid only renames the user: limits and files go by the real one."""
        if self._backend.setpriv is None:
            return []
        user = next(self._backend.users)
        self.folder.admit(user)
        return [self._backend.setpriv, f"--reuid={user}", f"--regid={user}", "--clear-groups"]

    def _bwrap_command(self, info: int, seccomp: int) -> list[str]:
        task_limit = 0
        if _tasks_are_counted_by_namespace():
            task_limit = self.plan.processes + 1  # plus the keeper
        elif self._backend.setpriv:
            task_limit = self.plan.processes + 2  # plus the keeper and bwrap
        words = [
            self._backend.bwrap,
            *("--unshare-all", "--unshare-user", "--uid", NOBODY, "--gid", NOBODY, "--hostname", HOSTNAME),
            *("--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
            *("--ro-bind", self._backend.root, "/", "--ro-bind", self.folder.view, VIEW),
            *("--proc", "/proc", "--dev", "/dev"),
            *("--size", SHM_BYTES, "--tmpfs", "/dev/shm", "--remount-ro", "/dev"),
            *("--size", self.plan.tmp_mib * MIB, "--tmpfs", "/tmp"),
            *("--info-fd", info, "--seccomp", seccomp),
            *(python_root.PYTHON, *self.keeper_arguments(VIEW, NUMPY_FOLDER, task_limit)),
        ]
        return list(map(str, words))

    def _confine(self, info: BinaryIO) -> None:
        """The keeper starts the agent only when told to, so these limits are in place before it runs."""
        keeper = json.load(info)["child-pid"]
        self.tree = ProcessTree(keeper)
        self._cgroup.create(keeper, self.plan.memory_mib * MIB, self.plan.processes + 1)  # plus the keeper
        self.tree.pin(self.core)

    def _cpu_account(self) -> Path | None:
        folders = self._cgroup.folders.values()
        files = (folder / name for name in ("cpuacct.usage", "cpu.stat") for folder in folders)
        return next(filter(Path.exists, files), None)

    async def memory_bytes(self) -> int:
        return self._cgroup.memory_bytes() if self._cgroup.limits_memory else await super().memory_bytes()

    async def _freeze(self) -> None:
        await (self._cgroup.freeze() if self._cgroup.freezes else super()._freeze())

    async def _thaw(self) -> None:
        if self._cgroup.freezes:
            self._cgroup.thaw()
        else:
            await super()._thaw()

    async def _settle(self, *, reported: bool) -> None:
        self._cgroup.thaw()  # a pause may have caught the keeper between its report and its exit
        await super()._settle(reported=reported)
        self.usage.include(*self._cgroup.usage())

    async def remove(self) -> None:
        try:
            await asyncio.to_thread(self._cgroup.remove)
        finally:
            await super().remove()
