"""A sandbox's life, and the record that it ends in."""

import asyncio
import json
import os
import signal
import sys

import grpc
import numpy
import pytest

from arena_client.limits import KIB, MIB
from arena_common.net.rpc import PIECE_BYTES
from arena_proto.v1.sandboxd_pb2 import DescribeRequest, ExitRecord
from tests.services.sandboxd.harness import (
    CORES,
    WITH_DOCKER_AS_LONG,
    leftovers,
    marked_entry,
    processes_of,
    until,
)

WEIGHTS_BYTES = PIECE_BYTES + 1  # so that it comes in pieces

# For what cgroups play no part in.
once_per_backend = pytest.mark.parametrize("sandboxd", WITH_DOCKER_AS_LONG, indirect=True)


def cpu_seconds(processes):
    return sum(process.cpu_times().user + process.cpu_times().system for process in processes)


@once_per_backend
async def test_describe_says_what_agents_get(sandboxd):
    runtime = await sandboxd.stub.Describe(DescribeRequest())
    backend = sandboxd.settings.sandbox
    assert (runtime.backend, runtime.isolated, runtime.cores) == (backend, backend != "process", len(CORES))
    if backend == "docker":
        assert (runtime.python[:5], runtime.numpy) == ("3.11.", "2.2.6")
    else:
        assert (runtime.python, runtime.numpy) == (sys.version.split()[0], numpy.__version__)


async def test_a_stopped_agent_has_a_full_record(sandboxd):
    body = """
        ballast = b"x" * (50 << 20)
        while time.process_time() < 0.15:
            pass
        print("out", len(open("data/weights.bin", "rb").read()))
        print("err", file=sys.stderr)
    """
    async with sandboxd.sandbox(body, {"data/weights.bin": os.urandom(WEIGHTS_BYTES)}) as box:
        assert (await box.act()).action == 7
        record = await box.stop()
        assert await box.call.read() is grpc.aio.EOF
        assert await box.call.code() == grpc.StatusCode.OK
    assert record.status == ExitRecord.STOPPED
    assert record.cpu_seconds >= 0.145
    assert 50 * MIB < record.peak_memory_bytes <= 128 * MIB
    assert record.stderr.head == f"out {WEIGHTS_BYTES}\nerr\n".encode()


@once_per_backend
@pytest.mark.parametrize(
    ("body", "code"), [("os._exit(3)", 3), ("os.kill(os.getpid(), signal.SIGKILL)", 128 + signal.SIGKILL)]
)
async def test_an_agent_that_ends_by_itself_has_its_exit_code(sandboxd, body, code):
    record = await sandboxd.record_of(f"ballast = b'x' * (10 << 20); {body}")
    assert (record.status, record.exit_code) == (ExitRecord.EXITED, code)
    assert record.cpu_seconds > 0
    assert record.peak_memory_bytes > 10 * MIB


@once_per_backend
async def test_stop_gives_an_agent_its_grace(sandboxd):
    async with sandboxd.sandbox("time.sleep(0.1); os._exit(4)") as box:
        box.begin_act()
        record = await box.stop(grace_seconds=20)
    assert (record.status, record.exit_code) == (ExitRecord.EXITED, 4)


async def test_filling_memory_ends_the_sandbox(sandboxd):
    record = await sandboxd.record_of("ballast = b'x' * (100 << 20); spin()", memory_mib=48)
    assert record.status == ExitRecord.OUT_OF_MEMORY
    assert record.peak_memory_bytes > 45 * MIB


async def test_the_process_limit_is_enforced_or_watched(sandboxd):
    body = """
        for made in range(20):
            if error_of(lambda: fork(lambda: time.sleep(30))):
                tell(made)
                os._exit(0)
        time.sleep(30)
    """
    record = await sandboxd.record_of(body, processes=8)
    if sandboxd.settings.sandbox == "process":
        assert record.status == ExitRecord.TOO_MANY_PROCESSES
    else:
        assert json.loads(record.stderr.head) == 7


@once_per_backend
async def test_both_ends_of_a_flood_are_kept(sandboxd):
    body = "sys.stdout.write('first' + 'x' * 3_000_000 + 'last')"
    stderr = (await sandboxd.record_of(body, stderr_kib=2)).stderr
    assert stderr.head == b"first".ljust(2 * KIB, b"x")
    assert stderr.tail == b"last".rjust(2 * KIB, b"x")
    assert stderr.dropped_bytes == 3_000_009 - 4 * KIB


@once_per_backend
async def test_a_matrix_multiply_and_a_thread_pool_pass(sandboxd):
    body = """
        from multiprocessing.pool import ThreadPool
        ones = np.ones((200, 200))
        with ThreadPool(16) as pool:
            tell(pool.map(lambda n: (ones @ ones)[0, 0] * n, range(32)))
    """
    assert await sandboxd.told_by(body) == [200 * n for n in range(32)]


async def test_a_paused_sandbox_uses_no_cpu_and_can_be_stopped(sandboxd):
    body, paused, running = (
        "fork(spin); threading.Thread(target=spin).start()",
        marked_entry(),
        marked_entry(),
    )
    async with sandboxd.sandbox(body, **paused) as box, sandboxd.sandbox(body, **running) as clock:
        await box.act()
        await box.pause()
        frozen, ticking = processes_of(paused), processes_of(running)
        before, started = cpu_seconds(frozen), cpu_seconds(ticking)
        await clock.act()
        await until(lambda: cpu_seconds(ticking) > started + 0.1)
        assert cpu_seconds(frozen) == before
        await clock.stop()
        await box.resume()
        await until(lambda: cpu_seconds(frozen) > before + 0.05)
        await box.pause()
        assert (await box.stop(grace_seconds=100)).status == ExitRecord.STOPPED
    await until(lambda: not processes_of(paused))


@pytest.mark.skipif(len(CORES) < 2 or sys.platform != "linux", reason="needs two cores and pinning")
async def test_a_pause_says_what_the_sandbox_holds(sandboxd):
    async with sandboxd.sandbox("self.ballast = b'x' * (50 << 20)") as box:
        before = (await box.command(pause={})).done.memory_bytes >> 20
        await box.resume()
        await box.act()
        after = (await box.command(pause={})).done.memory_bytes >> 20
    assert 5 < before < 60
    assert after - before == pytest.approx(50, abs=5)


async def test_resume_moves_every_thread(sandboxd):
    body = """
        threading.Thread(target=time.sleep, args=(30,)).start()
        threads = [thread.native_id for thread in threading.enumerate()]
        tell(sorted({core for thread in threads for core in os.sched_getaffinity(thread)}))
    """
    first, second = CORES[:2]
    async with sandboxd.sandbox(body, core=first) as box:
        await box.act()
        await box.resume(second)
        await box.act()
        await box.pause()
        await box.resume(first)
        await box.act()
        said = (await box.stop()).stderr.head
    assert list(map(json.loads, said.splitlines())) == [[first], [second], [first]]


@pytest.mark.parametrize("delay", [0, 0.012, 0.03])
async def test_exiting_amid_pauses_gives_a_record(sandboxd, delay):
    async with sandboxd.sandbox(f"time.sleep({delay}); os._exit(5)") as box:
        box.begin_act()
        for turn in range(10_000):
            command = {"resume": {"core": CORES[turn // 2 % len(CORES)]}} if turn % 2 else {"pause": {}}
            if (event := await box.command(**command)).HasField("exit"):
                break
    assert (event.exit.status, event.exit.exit_code) == (ExitRecord.EXITED, 5)


@once_per_backend
async def test_children_end_with_the_agent(sandboxd):
    body = """
        ready, say = os.pipe()
        fork(lambda: (os.setsid(), fork(lambda: (os.write(say, b"."), time.sleep(30)))))
        os.read(ready, 1)
        os._exit(6)
    """
    marked = marked_entry()
    record = await sandboxd.record_of(body, **marked)
    assert (record.status, record.exit_code) == (ExitRecord.EXITED, 6)
    await until(lambda: not processes_of(marked) and not leftovers(sandboxd.settings))


@pytest.mark.parametrize("moment", ["starting", "started", "paused", "in its grace"])
async def test_cancelling_the_stream_leaves_nothing(sandboxd, moment):
    marked, work = marked_entry(), sandboxd.settings.run_dir / "sandboxes"
    await until(lambda: not leftovers(sandboxd.settings))
    if moment in ("starting", "started"):
        call = await sandboxd.ask_for(**marked)
        await (call.read() if moment == "started" else until(lambda: any(work.glob("*/view"))))
        call.cancel()
    else:
        async with sandboxd.sandbox("fork(lambda: time.sleep(30))", **marked) as box:
            await box.act()
            if moment == "paused":
                await box.pause()
            else:
                with pytest.raises(TimeoutError):
                    await asyncio.wait_for(box.stop(grace_seconds=100), 0.05)
    await until(lambda: not leftovers(sandboxd.settings) and not processes_of(marked))
