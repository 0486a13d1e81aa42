"""Process 1 of sandboxd's container in Kubernetes: `python -I -m arena_sandboxd.pod USER COMMAND...`.

It starts as root, arranges the three things that bubblewrap lacks in a container, and gives up every
capability before the command starts. docs/operator/kubernetes.md says which right each step needs.
"""

import ctypes
import os
import signal
import sys
from pathlib import Path

from arena_common.service import SUPERVISOR_VARIABLE
from arena_sandboxd.cgroups import V1_CONTROLLERS, V2, own_groups

MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REMOUNT, MS_BIND = 2, 4, 8, 32, 4096
PR_SET_NO_NEW_PRIVS = 38
# The files that cgroup delegation hands over. The container's own limit files stay owned by root.
DELEGATED = (".", "cgroup.procs", "cgroup.subtree_control", "cgroup.threads")

_libc = ctypes.CDLL(None, use_errno=True)


def _mount(kind: bytes | None, target: Path, flags: int = 0) -> None:
    flags |= MS_NOSUID | MS_NODEV | MS_NOEXEC
    if _libc.mount(kind, bytes(target), kind, ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(target))


def _delegate_cgroups(user: int) -> None:
    own = own_groups()
    for group in (own[name] for name in (V1_CONTROLLERS if "memory" in own else (V2,)) if name in own):
        _mount(None, next(filter(os.path.ismount, (group, *group.parents))), MS_REMOUNT | MS_BIND)
        for name in DELEGATED:
            if (group / name).exists():
                os.chown(group / name, user, user)


def _prepare(user: int) -> None:
    # The kernel gives a sandbox a /proc of its own only if ours has nothing masked.
    _mount(b"proc", Path("/proc"))
    _delegate_cgroups(user)
    if claims := os.environ.get("ARENA_CLAIMS_DIR"):  # the kubelet creates it owned by root
        os.chown(claims, user, user)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    _libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def _supervise(command: list[str]) -> int:
    """Stays as process 1 to reap orphaned keepers, which sandboxd would never reap."""
    child = os.posix_spawnp(command[0], command, os.environ | {SUPERVISOR_VARIABLE: str(os.getpid())})
    signal.signal(signal.SIGTERM, lambda number, _: os.kill(child, number))
    while (ended := os.wait())[0] != child:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    try:
        _prepare(int(sys.argv[1]))
    except OSError as error:
        sys.exit(
            f"sandboxd's container can't be prepared ({error}); it must start as root, with the capabilities "
            "SYS_ADMIN, CHOWN, SETUID and SETGID, and unconfined by seccomp, AppArmor and SELinux."
        )
    sys.exit(_supervise(sys.argv[2:]))
