"""Control groups for bubblewrap sandboxes, made only within the groups that sandboxd is in.

A group limits memory, freezes and counts CPU time. On v2 it also limits processes, and for both limits
sandboxd first needs a group of its own, which delegation.py gets.
"""

import asyncio
import os
import signal
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from arena_sandboxd import keeper
from arena_sandboxd.cgroups import delegation
from arena_sandboxd.sandbox import SandboxError

V1_CONTROLLERS = ("memory", "freezer", "cpuacct")
V2 = ""  # its name in /proc/self/cgroup
FREEZE_ATTEMPTS = 1000
REMOVE_SECONDS = 5

# On v1 a frozen task can't die, so if sandboxd is killed something else has to thaw its sandboxes.
_THAW_WHEN_STDIN_CLOSES = 'read _; for state in "$1"/*/freezer.state; do echo THAWED > "$state"; done'


class Cgroup:
    """A group in each hierarchy of `folders`, keyed by controller. With no folders, it does nothing."""

    def __init__(self, folders: dict[str, Path], v2_controllers: frozenset[str] = frozenset()) -> None:
        self.folders = folders
        self.v2_controllers = v2_controllers
        self.limits_memory = "memory" in folders or "memory" in v2_controllers
        self.limits_tasks = "pids" in v2_controllers
        self.freezes = "freezer" in folders or V2 in folders

    def child(self, name: str) -> "Cgroup":
        folders = {controller: folder / name for controller, folder in self.folders.items()}
        return Cgroup(folders, self.v2_controllers)

    def create(self, pid: int, memory_bytes: int, tasks: int) -> None:
        """Blocks for some milliseconds, while the kernel moves the process in."""
        for folder in self.folders.values():
            folder.mkdir(exist_ok=True)  # controllers may share a hierarchy
        if memory := self.folders.get("memory"):
            (memory / "memory.limit_in_bytes").write_text(str(memory_bytes))
            (memory / "memory.swappiness").write_text("0")
            if (with_swap := memory / "memory.memsw.limit_in_bytes").exists():
                with_swap.write_text(str(memory_bytes))
        if "memory" in self.v2_controllers:
            (self.folders[V2] / "memory.max").write_text(str(memory_bytes))
            if (swap := self.folders[V2] / "memory.swap.max").exists():
                swap.write_text("0")
        if self.limits_tasks:
            (self.folders[V2] / "pids.max").write_text(str(tasks))
        for folder in self.folders.values():
            (folder / "cgroup.procs").write_text(str(pid))

    async def freeze(self) -> None:
        # A task that is slow to freeze is inside the kernel, and runs no more of its own code anyway.
        for _ in range(FREEZE_ATTEMPTS):
            self._set_frozen(True)
            if self._is_frozen():
                return
            await asyncio.sleep(0.001)

    def thaw(self) -> None:
        with suppress(FileNotFoundError):  # not made yet, or removed
            self._set_frozen(False)

    def memory_bytes(self) -> int:
        return keeper.cgroup_memory([str(folder) for folder in self.folders.values()])

    def usage(self) -> tuple[float, int, int, int]:
        return keeper.cgroup_usage([str(folder) for folder in self.folders.values()])

    def remove(self) -> None:
        """Kill what is in it and in the groups below, and delete them. Blocks."""
        names = {path.name for folder in self.folders.values() for path in folder.glob("*/")}
        for name in names:
            self.child(name).remove()
        deadline = time.monotonic() + REMOVE_SECONDS
        for folder in self.folders.values():
            while folder.exists():
                try:
                    folder.rmdir()
                except OSError:
                    if time.monotonic() > deadline:
                        raise
                    self._kill_members(folder)
                    time.sleep(0.005)

    def _kill_members(self, folder: Path) -> None:
        for pid in map(int, (folder / "cgroup.procs").read_text().split()):
            if pid:  # 0 stands for a process in another namespace
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.thaw()

    def _set_frozen(self, frozen: bool) -> None:
        if "freezer" in self.folders:
            (self.folders["freezer"] / "freezer.state").write_text("FROZEN" if frozen else "THAWED")
        elif V2 in self.folders:
            (self.folders[V2] / "cgroup.freeze").write_text("1" if frozen else "0")

    def _is_frozen(self) -> bool:
        if "freezer" in self.folders:
            return (self.folders["freezer"] / "freezer.state").read_text().strip() == "FROZEN"
        return "frozen 1" in (self.folders[V2] / "cgroup.events").read_text()


def obtain_controllers() -> str:
    """Lets `arena_group` limit memory and returns "", or returns the problem and its remedy. Blocks."""
    own = own_groups()
    if "memory" in own:
        if all(name in own and os.access(own[name], os.W_OK) for name in V1_CONTROLLERS):
            return ""
        return "sandboxd may not write this machine's cgroups, which are v1; run it as root, or use Docker"
    if V2 not in own:
        return "no cgroups are mounted here; use Docker"
    try:
        delegation.claim_group(lambda: own_groups()[V2])
    except SandboxError as error:
        return str(error)
    return ""


def arena_group(arena_id: str) -> Cgroup:
    """Where this arena's sandboxes have their groups, in each hierarchy that we may write."""
    tops = {name: delegation.top_group(folder) for name, folder in own_groups().items()}
    own = {name: folder for name, folder in tops.items() if os.access(folder, os.W_OK)}
    usable = {name: own[name] for name in V1_CONTROLLERS if name in own}
    if "freezer" not in usable and V2 in own and os.access(own[V2] / "cgroup.procs", os.W_OK):
        usable[V2] = own[V2]
    controllers = delegation.handed_down(usable[V2]) if V2 in usable else frozenset()
    return Cgroup(usable, controllers).child(f"othello-arena-{quote(arena_id, safe='')}")


@asynccontextmanager
async def open_arena_group(arena_id: str) -> AsyncIterator[Cgroup]:
    made, wanted = {}, arena_group(arena_id)
    for controller, folder in wanted.folders.items():
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            if controller == V2 and not (folder / "cgroup.freeze").exists():  # before Linux 5.2
                folder.rmdir()
            else:
                made[controller] = folder
    group, thawer = Cgroup(made, wanted.v2_controllers if V2 in made else frozenset()), None
    try:
        if group.v2_controllers:
            delegation.enable_controllers(made[V2], group.v2_controllers)
        if "freezer" in made:
            thawer = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _THAW_WHEN_STDIN_CLOSES, "thawer", made["freezer"]),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.DEVNULL,
                stderr=asyncio.subprocess.DEVNULL,
                start_new_session=True,
            )
        yield group
    finally:
        if thawer:
            await thawer.communicate(b"\n")
        await asyncio.to_thread(group.remove)


def own_groups() -> dict[str, Path]:
    try:
        memberships = Path("/proc/self/cgroup").read_text().splitlines()
        mounts = Path("/proc/self/mountinfo").read_text().splitlines()
    except OSError:
        return {}
    paths: dict[str, Path] = {}
    for line in memberships:
        _, controllers, path = line.split(":", 2)
        paths |= dict.fromkeys(controllers.split(","), Path(path))
    groups = {}
    for fields in map(str.split, mounts):
        root, mount_point, kind, options = fields[3], fields[4], fields[-3], fields[-1]
        for name in {"cgroup": options.split(","), "cgroup2": [V2]}.get(kind, []):
            if name in paths and paths[name].is_relative_to(root) and ".." not in paths[name].parts:
                groups[name] = mount_point / paths[name].relative_to(root)
    return groups
