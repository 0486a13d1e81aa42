"""Gets sandboxd a cgroup v2 group in which it may limit its sandboxes.

A group can hand controllers down only while it holds no process itself, so the layout is:

    othello-arena-XXXX.scope        from systemd; or the unit that we run in, if that is delegated
        othello-arena.services      sandboxd, and in a delegated unit the rest of the arena
        othello-arena-ID/SANDBOX    one for each sandbox

No process but the arena's own is ever moved.
"""

import errno
import os
import secrets
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from arena_common.service import SUPERVISOR_VARIABLE
from arena_sandboxd.sandbox import SandboxError

CONTROLLERS = frozenset({"memory", "pids"})
SERVICES = "othello-arena.services"
SYSTEMD_SECONDS = 20
MOVE_ATTEMPTS = 100


def claim_group(own_group: Callable[[], Path]) -> None:
    """Afterwards `top_group(own_group())` enables CONTROLLERS for its children. Blocks."""
    group = own_group()
    if group.name != SERVICES and _systemd_runs() and (not _is_marked_delegated(group) or _outsiders(group)):
        try:
            _enter_new_scope(own_group)
        except SandboxError:
            # Before systemd 251 a user can't see the delegation mark, so accept a writable group.
            if os.geteuid() == 0 or not os.access(group, os.W_OK):
                raise
    try:
        _hand_down(top_group(own_group()))
    except OSError as error:
        raise SandboxError(
            f"the cgroup {own_group()} can't be divided ({error.strerror}); "
            "run the arena under systemd, or in a container that may write its own cgroup"
        ) from error


def top_group(own: Path) -> Path:
    return own.parent if own.name == SERVICES else own


def handed_down(group: Path) -> frozenset[str]:
    return CONTROLLERS.intersection((group / "cgroup.subtree_control").read_text().split())


def enable_controllers(group: Path, controllers: frozenset[str]) -> None:
    (group / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in controllers))


def _hand_down(group: Path) -> None:
    if missing := CONTROLLERS.difference((group / "cgroup.controllers").read_text().split()):
        raise SandboxError(
            f"the cgroup {group} has no {' or '.join(sorted(missing))} controller; "
            "enable it in the kernel's command line, and delegate it with `Delegate=yes`"
        )
    for attempts_left in reversed(range(MOVE_ATTEMPTS)):  # the supervisor may be starting more children
        # Only the root cgroup lacks this file, and that group may hold processes.
        if (group / "cgroup.type").exists():
            _move_arena_below(group)
        try:
            enable_controllers(group, CONTROLLERS)
            return
        except OSError as error:
            if error.errno != errno.EBUSY or not attempts_left:
                raise
            time.sleep(0.01)


def _move_arena_below(group: Path) -> None:
    members = _members(group)
    if outsiders := _outsiders(group):
        raise SandboxError(
            f"the cgroup {group} also holds processes that aren't the arena's ({', '.join(outsiders[:3])}); "
            "start the arena as the only command of its unit or container, with `exec` in a script"
        )
    (group / SERVICES).mkdir(exist_ok=True)
    for pid in members:
        with suppress(ProcessLookupError):
            (group / SERVICES / "cgroup.procs").write_text(str(pid))


def _members(group: Path) -> list[int]:
    return list(map(int, (group / "cgroup.procs").read_text().split()))


def _outsiders(group: Path) -> list[str]:
    """Names the group's processes that don't descend from our supervisor, or from us if there is none."""
    supervised = os.environ.get(SUPERVISOR_VARIABLE) == str(os.getppid())
    head = os.getppid() if supervised else os.getpid()
    names = []
    for pid in _members(group):
        if not pid:
            names.append("one in another namespace")
            continue
        with suppress(psutil.NoSuchProcess):
            if not _descends_from(pid, head):
                names.append(psutil.Process(pid).name())
    return names


def _descends_from(pid: int, head: int) -> bool:
    while pid not in (head, 0, 1):
        pid = psutil.Process(pid).ppid()
    return pid == head


def _is_marked_delegated(group: Path) -> bool:
    for name in ("user.delegate", "trusted.delegate"):
        with suppress(OSError):
            return os.getxattr(group, name) == b"1"
    return False


def _systemd_runs() -> bool:
    """Whether systemd runs in our PID namespace. In another, it would misread our PID."""
    with suppress(OSError):  # /proc may hide other users' processes
        if Path("/proc/1/comm").read_text().strip() != "systemd":
            return False
    return Path("/run/systemd/system").is_dir()


def _enter_new_scope(own_group: Callable[[], Path]) -> None:
    """What `systemd-run --scope` does, for a process that is running. The scope ends when it is empty."""
    scope, user = f"othello-arena-{secrets.token_hex(4)}.scope", os.geteuid()
    properties = [
        ("Description", "s", "Othello Arena's sandboxes"),
        ("PIDs", "au", 1, os.getpid()),
        ("Delegate", "b", "true"),
        ("TasksMax", "t", 2**64 - 1),  # or one sandbox's threads could make another's fork fail
        ("CollectMode", "s", "inactive-or-failed"),
    ]
    command = [
        *("busctl", f"--address=unix:path=/run/user/{user}/bus" if user else "--system"),
        *(f"--timeout={SYSTEMD_SECONDS}", "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1"),
        *("org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))", scope, "fail"),
        *(len(properties), *(word for each in properties for word in each), 0),
    ]
    try:
        asked = subprocess.run(
            list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise _no_scope(f"busctl: {error.strerror}") from error
    if asked.returncode:
        raise _no_scope(asked.stderr.strip())
    deadline = time.monotonic() + SYSTEMD_SECONDS
    while own_group().name != scope:  # the reply says only that the job is queued
        if time.monotonic() > deadline:
            raise _no_scope(f"{scope} did not start")
        time.sleep(0.005)


def _no_scope(cause: str) -> SandboxError:
    remedy = (
        "give the arena's unit `Delegate=yes`, or log in as this user with dbus-user-session installed "
        "(`su` and `sudo -u` don't log in)"
        if os.geteuid()
        else "start D-Bus, or give the arena's unit `Delegate=yes`"
    )
    return SandboxError(f"systemd gave sandboxd no cgroup ({cause}); {remedy}")
