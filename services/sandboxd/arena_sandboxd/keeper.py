"""The first process of every sandbox: it starts the agent host, ends what that leaves, and reports.

    python -I -S -B keeper.py TASK_LIMIT NAME=VALUE... -- ARGUMENT...

It waits for a byte on stdin, runs Python with the arguments and only those variables, sends sandboxd the
files that measure that process, and prints STARTED.
When that process ends, another byte comes or stdin closes, it kills every other process of
the sandbox and prints one line: exit code, CPU seconds, peak bytes, kills for memory, and how often the
memory limit was hit. A container's accounts vanish with it, so someone inside has to read them.
Meanwhile sandboxd and envd each have a socket on which to make the requests of `Host`.
It needs only the standard library.
"""

# `signal`, `socket` and `contextlib` would add half to the time that this process takes to start.
import _signal as signal  # type: ignore[import-not-found]
import _socket
import ctypes
import os
import resource
import select
import struct
import sys
import time

STARTED = b"started\n"
# A request or an answer is one of these, and perhaps a number. envd's keeper.c has three of them too.
STOP, CONTINUE, MEASURE, PIN, DONE, REFUSED = b"s", b"c", b"m", b"p", b"y", b"n"
MAX_MESSAGE = 32
STOP_SECONDS = 1
QUIET_SECONDS = 0.05
PROCESSES_IN_PROC = 256  # their offset there. Listing the rest would take a fifth of a stop's time.
FILTER = "keeper.bpf"  # beside this file, where the back end can't load a filter of ours itself
PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER, SECCOMP_MODE_FILTER = 4, 22, 36, 2
CHILDREN = "/proc/thread-self/children"
CONTAINER_CGROUPS = ["/sys/fs/cgroup", "/sys/fs/cgroup/memory", "/sys/fs/cgroup/cpuacct"]


class suppress:  # noqa: N801 (it is contextlib's)
    def __init__(self, *kinds: type[Exception]) -> None:
        self._kinds = kinds

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        return isinstance(error, self._kinds)


def cgroup_count(folders: list[str], file: str, key: str | None = None) -> int:
    """What isn't counted is 0."""
    for folder in folders:
        with suppress(OSError, ValueError), open(f"{folder}/{file}", "rb") as source:
            words = source.read().split()
            return int(words[words.index(key.encode()) + 1 if key else 0])
    return 0


def cgroup_memory(folders: list[str]) -> int:
    return cgroup_count(folders, "memory.usage_in_bytes") or cgroup_count(folders, "memory.current")


def cgroup_usage(folders: list[str]) -> tuple[float, int, int, int]:
    """The last four figures of the report, from cgroup v1 or v2."""

    def count(file: str, key: str | None = None) -> int:
        return cgroup_count(folders, file, key)

    return (
        count("cpuacct.usage") / 1e9 or count("cpu.stat", "usage_usec") / 1e6,
        count("memory.max_usage_in_bytes") or count("memory.peak"),
        count("memory.oom_control", "oom_kill") or count("memory.events", "oom_kill"),
        count("memory.failcnt") or count("memory.memsw.failcnt") or count("memory.events", "oom"),
    )


def owns_namespace() -> bool:
    return os.getpid() == 1


def take_charge(task_limit: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets only the signals that it handles
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if task_limit:
        resource.setrlimit(resource.RLIMIT_NPROC, (task_limit, task_limit))
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # closes our memory and our pipes to the agent
        prctl(PR_SET_CHILD_SUBREAPER, os.path.exists(CHILDREN), 0, 0, 0)  # adopt only what we can find


def load_filter() -> None:
    with suppress(FileNotFoundError), open(os.path.join(os.path.dirname(__file__), FILTER), "rb") as file:
        rules = ctypes.create_string_buffer(file.read())
        program = struct.pack("HP", len(rules) // 8, ctypes.addressof(rules))  # a sock_fprog
        if ctypes.CDLL(None).prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0):
            raise OSError("the keeper could not load its system call filter")


def start_host(arguments: tuple[str, ...], environment: dict[str, str]) -> tuple[int, list[int]]:
    """Its id, and our sockets. Its stdin and stdout are the wire; see arena_common.wire_files."""
    os.chdir(os.path.join(os.path.dirname(__file__), "wire"))  # a socket's address must be short
    sandboxd = _socket.socket(_socket.AF_UNIX)
    sandboxd.connect("socket")
    *pipes, envd = files = struct.unpack("iii", sandboxd.recvmsg(1, _socket.CMSG_SPACE(12))[1][0][2])
    for file in files:
        os.set_inheritable(file, False)
    host = os.fork()
    if not host:
        try:
            os.setpgid(0, 0)
            for number, pipe in enumerate(pipes):
                os.dup2(pipe, number)
            load_filter()  # the keeper itself must be able to pin the agent
            os.execve(sys.executable, [sys.executable, *arguments], environment)
        except OSError as error:
            os.write(2, f"{error}\n".encode())
        finally:
            os._exit(1)
    with suppress(OSError):  # it has done so itself
        os.setpgid(host, host)
    for pipe in pipes:
        os.close(pipe)
    send_meter_files(sandboxd, host)
    return host, [sandboxd.detach(), envd]


def send_meter_files(sandboxd: _socket.socket, host: int) -> None:
    """Where the system has no such files, calls are charged their wall time."""
    cgroups = CONTAINER_CGROUPS if owns_namespace() else []
    accounts = [f"{folder}/{file}" for file in ("cpuacct.usage", "cpu.stat") for folder in cgroups]
    account = next(filter(os.path.exists, accounts), f"/proc/{host}/stat")
    with suppress(OSError), open(f"/proc/{host}/schedstat", "rb") as waits, open(account, "rb") as cpu:
        files = struct.pack("ii", waits.fileno(), cpu.fileno())
        sandboxd.sendmsg([b"m"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, files)])


class Host:
    """The agent's process. It stays stopped for as long as anyone who has asked for that still wants it."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._stopped_for: set[int] = set()
        self._hears_sigchld = True
        self._proc = os.open("/proc", os.O_RDONLY) if owns_namespace() else None
        self._only_us = ["self", "thread-self", "1", str(pid)]
        self._woken, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def wait_for_end(self, sockets: list[int]) -> int | None:
        """Its wait status, or None if we are told to end it first."""
        watched = [0, self._woken, *sockets]
        while (status := self._reap()) is None:
            while ready := select.select(watched, (), (), None if self._hears_sigchld else QUIET_SECONDS)[0]:
                asker = ready[0]
                if asker == 0:
                    return None
                if asker == self._woken:
                    os.read(asker, 4096)
                    break
                if not self._serve(asker):
                    watched.remove(asker)
                    os.close(asker)
                    self._continue(asker)
            self._hear_sigchld(True)
        return status

    def _reap(self) -> int | None:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == self._pid:
                return ended[1]
        return None

    def _hear_sigchld(self, hears: bool) -> None:
        """Each stop and continue sends it, so during a game it would wake us twice more for every move."""
        if hears != self._hears_sigchld:
            self._hears_sigchld = hears
            signal.pthread_sigmask(signal.SIG_UNBLOCK if hears else signal.SIG_BLOCK, [signal.SIGCHLD])

    def _serve(self, asker: int) -> bool:
        """False once the asker has gone."""
        try:
            request = os.read(asker, MAX_MESSAGE)
            return bool(request and os.write(asker, self._answer(request, asker)))
        except OSError:
            return False

    def _answer(self, request: bytes, asker: int) -> bytes:
        if request == STOP:
            self._stopped_for.add(asker)
            if self._stop():
                return DONE
            self._continue(asker)
            self._hear_sigchld(True)
            signal.raise_signal(signal.SIGCHLD)  # it may have ended, and `_stop` has taken that signal
            return REFUSED
        if request == CONTINUE:
            self._continue(asker)
            return DONE
        if request == MEASURE:
            return b"%s%d" % (DONE, cgroup_memory(CONTAINER_CGROUPS))
        core = int(request.removeprefix(PIN))  # it is stopped, so it starts no thread meanwhile
        for thread in (0, *map(int, os.listdir(f"/proc/{self._pid}/task"))):
            os.sched_setaffinity(thread, [core])
        return DONE

    def _stop(self) -> bool:
        """Whether it is sure to stay stopped, which it isn't if another process could send it SIGCONT."""
        self._hear_sigchld(False)
        os.killpg(self._pid, signal.SIGSTOP)
        deadline = time.monotonic() + STOP_SECONDS
        while (state := self._state()) is None and (left := deadline - time.monotonic()) > 0:
            signal.sigtimedwait([signal.SIGCHLD], left)
        # In this order, since a process might wake it and then end.
        return state == os.CLD_STOPPED and self._is_alone() and self._state() == os.CLD_STOPPED

    def _state(self) -> int | None:
        """None while it runs. It counts as stopped only once all its threads are."""
        change = os.waitid(os.P_PID, self._pid, os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return change.si_code if change else None

    def _is_alone(self) -> bool:
        """Without isolation there is no telling, and nothing is promised."""
        if self._proc is None:
            return True
        os.lseek(self._proc, PROCESSES_IN_PROC, os.SEEK_SET)
        return os.listdir(self._proc) == self._only_us

    def _continue(self, asker: int) -> None:
        if asker in self._stopped_for:
            self._stopped_for.remove(asker)
            if not self._stopped_for:
                try:  # noqa: SIM105 (this runs at every move)
                    os.killpg(self._pid, signal.SIGCONT)
                except OSError:  # it has ended
                    pass


def kill_the_rest(host: int) -> None:
    if owns_namespace():
        targets = [-1]
    else:
        targets = [-host]
        with suppress(OSError), open(CHILDREN, "rb") as adopted:
            targets += map(int, adopted.read().split())
    for target in targets:
        with suppress(OSError):
            os.kill(target, signal.SIGKILL)


def main(task_limit: str, *words: str) -> None:
    divide = words.index("--")
    environment = dict(word.split("=", 1) for word in words[:divide])
    take_charge(int(task_limit))
    if not os.read(0, 1):
        return
    host, sockets = start_host(words[divide + 1 :], environment)
    with suppress(BrokenPipeError):  # sandboxd has died, and the closed stdin will say so
        os.write(1, STARTED)
    status = Host(host).wait_for_end(sockets)
    with suppress(ChildProcessError):
        while True:
            kill_the_rest(host)
            child, child_status = os.wait()
            if child == host and status is None:
                status = child_status
    code = os.waitstatus_to_exitcode(status or 0)
    reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, peak, memory_kills, limit_hits = cgroup_usage(CONTAINER_CGROUPS if owns_namespace() else [])
    seconds = max(seconds, reaped.ru_utime + reaped.ru_stime)
    peak = max(peak, reaped.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    os.write(
        1, f"{code if code >= 0 else 128 - code} {seconds} {peak} {memory_kills} {limit_hits}\n".encode()
    )
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
