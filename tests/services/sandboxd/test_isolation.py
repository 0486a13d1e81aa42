"""What an agent can and can't see. It looks only for what the test planted."""

import json
import os
import sys

import pytest

from arena_client.limits import MIB
from arena_client.play import agent_host
from arena_proto.v1.sandboxd_pb2 import ExitRecord
from tests.services.sandboxd.harness import leftovers, marked_entry, processes_of, until

everywhere = pytest.mark.parametrize("sandboxd", ["docker", "bubblewrap", "process"], indirect=True)
isolated = pytest.mark.parametrize("sandboxd", ["docker", "bubblewrap"], indirect=True)


@everywhere
async def test_the_environment_is_the_hosts_own(sandboxd):
    seen = await sandboxd.told_by("import numpy; tell(dict(os.environ))")
    assert "PLANTED_SECRET" in os.environ
    for added_by_python in ("LC_CTYPE", "__CF_USER_TEXT_ENCODING"):
        seen.pop(added_by_python, None)
    if sandboxd.settings.sandbox == "process":  # it has no /tmp of its own
        assert seen["HOME"].startswith(str(sandboxd.settings.run_dir))
        seen["HOME"] = "/tmp"
    assert seen == agent_host.ENVIRONMENT


@everywhere
async def test_only_the_standard_library_and_numpy_can_be_imported(sandboxd):
    body = """
        from importlib.util import find_spec
        import ctypes, hashlib, numpy.fft, numpy.linalg, numpy.testing, zlib
        tell([name for name in ("pip", "grpc", "pytest", "arena_client", "keeper") if find_spec(name)])
    """
    assert await sandboxd.told_by(body) == []


@everywhere
async def test_no_start_has_to_compile_a_library(sandboxd):
    body = """
        def is_stale(module):
            with open(module.__spec__.cached, "rb") as cached:
                return int.from_bytes(cached.read(12)[8:], "little") != int(os.stat(module.__file__).st_mtime)
        tell([module.__name__ for module in (np, np.random, json, threading) if is_stale(module)])
    """
    assert await sandboxd.told_by(body) == []


@isolated
async def test_a_planted_file_is_out_of_sight(sandboxd):
    planted = sandboxd.settings.run_dir / "planted"
    planted.write_text("planted")
    planted.chmod(0o644)
    assert await sandboxd.told_by(f"tell(error_of(lambda: open({str(planted)!r})))") == "ENOENT"


@isolated
async def test_only_tmp_and_shm_can_be_written_and_both_are_small(sandboxd):
    body = """
        def fill(path):
            with open(path, "wb", 0) as file:
                error = error_of(lambda: [file.write(bytes(2**20)) for _ in range(20)])
            return error, os.path.getsize(path)
        closed = ["agent.py", "new.py", "/new", "/dev/new", "../wire/new", np.__file__]
        writable = [path for path in closed if not error_of(lambda: open(path, "a"))]
        tell([writable, fill("/tmp/a"), fill("/dev/shm/a")])
    """
    assert await sandboxd.told_by(body, tmp_mib=8) == [[], ["ENOSPC", 8 * MIB], ["ENOSPC", 4 * MIB]]


@isolated
async def test_every_sandbox_is_alike_with_no_rights_and_no_network(sandboxd):
    body = """
        import socket
        status = {line.split(":")[0]: line.split()[-1] for line in open("/proc/self/status")}
        tell({
            "user": os.getuid(),
            "capabilities": int(status["CapEff"], 16),
            "no new privileges": status["NoNewPrivs"],
            "seccomp": status["Seccomp"],
            "interfaces": [name for _, name in socket.if_nameindex()],
            "host": socket.gethostname(),
            "folder": os.getcwd(),
            "processes": sum(name.isdigit() for name in os.listdir("/proc")),
            "tmp": os.listdir("/tmp"),
        })
        open("/tmp/left-behind", "w")
    """
    for _ in range(2):
        assert await sandboxd.told_by(body) == {
            "user": 65534,
            "capabilities": 0,
            "no new privileges": "1",
            "seccomp": "2",
            "interfaces": ["lo"],
            "host": "sandbox",
            "folder": "/sandbox/code",
            "processes": 2,
            "tmp": [],
        }


@isolated
async def test_an_agent_cannot_leave_its_core(sandboxd):
    body = (
        "error_of(lambda: os.sched_setaffinity(0, range(os.cpu_count()))); tell(len(os.sched_getaffinity(0)))"
    )
    assert await sandboxd.told_by(body) == 1


@isolated
async def test_each_pipe_goes_one_way(sandboxd):
    if sandboxd.settings.sandbox == "bubblewrap" and os.geteuid():
        pytest.skip("only root can give a sandbox a user of its own")
    body = """
        ways = [(3, os.O_WRONLY), (4, os.O_RDONLY)]
        assert all(os.readlink(f"/proc/self/fd/{pipe}").startswith("pipe:") for pipe, _ in ways)
        reopened = [error_of(lambda: os.open(f"/proc/self/fd/{pipe}", way)) for pipe, way in ways]
        tell([*reopened, os.listdir("../wire")])
    """
    assert await sandboxd.told_by(body) == ["EACCES", "EACCES", []]


@isolated
async def test_odd_files_and_signals_to_the_keeper_change_nothing(sandboxd):
    body = """
        os.makedirs("/tmp/shut/in")
        os.chmod("/tmp/shut", 0)
        os.mkfifo("/tmp/fifo")
        os.symlink("/tmp/loop", "/tmp/loop")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGSTOP, signal.SIGKILL):
            os.kill(os.getppid(), number)
        tell(error_of(lambda: open("/proc/1/fd/1", "w")))
    """
    record = await sandboxd.record_of(body)
    assert (record.status, json.loads(record.stderr.head)) == (ExitRecord.STOPPED, "EACCES")
    assert record.cpu_seconds > 0
    await until(lambda: not leftovers(sandboxd.settings))


@pytest.mark.parametrize("sandboxd", ["bubblewrap"], indirect=True)
async def test_the_filter_denies_hidden_memory(sandboxd):
    body = """
        import ctypes
        def memfd_create():  # not every build of Python has it in os
            if ctypes.CDLL(None, use_errno=True).memfd_create(b"memory", 0) < 0:
                raise OSError(ctypes.get_errno(), "memfd_create")
        tell(error_of(memfd_create))
    """
    assert await sandboxd.told_by(body) == "EPERM"


@pytest.mark.parametrize("sandboxd", ["bubblewrap"], indirect=True)
async def test_a_lock_succeeds_and_cannot_be_seen(sandboxd):
    body = """
        import fcntl, struct
        first, second = open("/tmp/file", "w"), open("/tmp/file", "w")
        whole_file = struct.pack("hhqqi", fcntl.F_WRLCK, 0, 0, 0, 0)
        for file in first, second:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.lockf(first, fcntl.LOCK_EX)
        fcntl.lockf(first, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for command in fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW:
            fcntl.fcntl(first, command, whole_file)
        tell(fcntl.fcntl(second, fcntl.F_OFD_GETLK, whole_file)[0] == fcntl.F_UNLCK)
    """
    assert await sandboxd.told_by(body) is True


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="only root can change user")
@pytest.mark.parametrize("sandboxd", ["bubblewrap"], indirect=True)
async def test_root_gives_each_sandbox_a_real_user_of_its_own(sandboxd):
    first, second = marked_entry(), marked_entry()
    async with sandboxd.sandbox(**first), sandboxd.sandbox(**second):
        (one,), (other,) = ({each.uids().real for each in processes_of(marked)} for marked in (first, second))
    assert len({0, one, other}) == 3


@pytest.mark.parametrize("sandboxd", ["process"], indirect=True)
async def test_killing_an_unprotected_keeper_still_gives_a_record(sandboxd):
    marked = marked_entry()
    async with sandboxd.sandbox("os.kill(os.getppid(), signal.SIGKILL); time.sleep(30)", **marked) as box:
        box.begin_act()
        assert (await box.record()).status == ExitRecord.EXITED
    await until(lambda: not processes_of(marked))
