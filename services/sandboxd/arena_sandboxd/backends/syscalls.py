"""The system calls that a sandbox may not make, each with its reason."""

import errno
import socket
import tempfile
from functools import partial
from typing import Any

from arena_sandboxd.sandbox import SandboxError

DENIED_IN_DOCKER_TOO = {
    "would leave its core, and slow another agent": "sched_setaffinity",
    "would wake it by a signal while it is stopped": "timer_create mq_notify",
    "would make calls that this filter never sees": "io_uring_setup io_uring_enter io_uring_register",
}
DENIED = {
    "would outlive the sandbox, in the user's keyrings": "add_key keyctl request_key",
    "would signal through the files that all sandboxes share": (
        "inotify_init inotify_init1 fanotify_init mincore cachestat"
    ),
    "would reach into the keeper": "ptrace process_vm_readv process_vm_writev pidfd_getfd kcmp",
    "would make or enter a namespace, where it has capabilities again": "unshare setns",
    "would change what it sees of the file system": (
        "mount umount2 pivot_root chroot fsopen fsconfig fsmount fspick move_mount open_tree mount_setattr "
        "name_to_handle_at open_by_handle_at"
    ),
    "would hold memory that watching its processes can't see": (
        "memfd_create memfd_secret shmget msgget semget mq_open"
    ),
    "opens much of the kernel to attack, and no agent needs it": (
        "bpf perf_event_open userfaultfd modify_ldt personality syslog quotactl quotactl_fd "
        "init_module finit_module delete_module kexec_load kexec_file_load"
    ),
}

# fcntl's own ways to signal through a shared file, and to choose the signal that wakes a paused process.
F_SETLK, F_SETLKW, F_SETSIG, F_OFD_SETLK, F_OFD_SETLKW, F_SETLEASE, F_NOTIFY = 6, 7, 10, 37, 38, 1024, 1026
LOCKING_FCNTL = (F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW)
CLONE_NEWUSER = 0x10000000
AF_NETLINK = 16
# The network namespace confines these families. It doesn't confine them all: vsock, for one.
SOCKET_FAMILIES = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, AF_NETLINK)
INT_BITS = 0xFFFFFFFF  # the kernel ignores the rest of the register, so the filter must too


def docker_filter() -> bytes:
    """The rules to add to Docker's own filter, so that the keeper can stop the agent and pin its core."""
    return _compiled(_common_rules())


def bubblewrap_filter() -> bytes:
    seccomp, rules = _seccomp(), _common_rules()
    deny = partial(_deny, rules)
    for name in " ".join(DENIED.values()).split():
        deny(name)
    for command in (F_SETLEASE, F_NOTIFY):
        deny("fcntl", seccomp.Arg(1, seccomp.MASKED_EQ, INT_BITS, command))
    # A lock on a shared file could carry messages. Locks do nothing but report success, so SQLite works.
    deny("flock", error=0)
    for command in LOCKING_FCNTL:
        deny("fcntl", seccomp.Arg(1, seccomp.MASKED_EQ, INT_BITS, command), error=0)
    deny("clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER))
    deny("clone3", error=errno.ENOSYS)  # hides its flags from the filter; libc falls back to clone
    deny("socket", seccomp.Arg(0, seccomp.GT, AF_NETLINK), error=errno.EAFNOSUPPORT)
    for family in set(range(AF_NETLINK)).difference(SOCKET_FAMILIES):
        deny("socket", seccomp.Arg(0, seccomp.EQ, family), error=errno.EAFNOSUPPORT)
    return _compiled(rules)


def _common_rules() -> Any:
    seccomp = _seccomp()
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for name in " ".join(DENIED_IN_DOCKER_TOO.values()).split():
        _deny(rules, name)
    _deny(rules, "fcntl", seccomp.Arg(1, seccomp.MASKED_EQ, INT_BITS, F_SETSIG))
    _deny(rules, "prlimit64", seccomp.Arg(0, seccomp.NE, 0))  # would starve the keeper
    # An agent could lower its priority to look disturbed. These do nothing but succeed, so `os.nice` works.
    for name in ("setpriority", "sched_setscheduler", "sched_setattr"):
        _deny(rules, name, error=0)
    return rules


def _deny(rules: Any, name: str, *conditions: object, error: int = errno.EPERM) -> None:
    seccomp = _seccomp()
    if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:  # else it is newer than libseccomp
        rules.add_rule(seccomp.ERRNO(error), name, *conditions)


def _compiled(rules: Any) -> bytes:
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def _seccomp() -> Any:
    try:
        import pyseccomp  # loads libseccomp, which the process back end doesn't need
    except (ImportError, RuntimeError, OSError) as error:
        raise SandboxError("libseccomp is missing; run `sudo apt-get install libseccomp2`") from error
    return pyseccomp
