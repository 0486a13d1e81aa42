import asyncio
import os
import sys

import pytest

from arena_client.limits import MIB, Limits
from arena_client.screen.findings import too_complex
from arena_client.screen.upload import Screened, screen_upload
from arena_grading.uploads import screening
from arena_grading.uploads.screening import ScreenFailed, screen_apart
from tests.support.data.uploads import AGENT, CORPUS, zipped

SAMPLE = ["finder-zip", "non-ascii-names", "nul-in-name", "too-large", "too-deep", "subprocess", "opaque"]


def digits(size):
    return "WEIGHTS = [" + "0," * (size // 2 - 100) + "]\n"


def stand_in(monkeypatch, program):
    monkeypatch.setattr(screening, "COMMAND", (sys.executable, "-c", program))


@pytest.fixture
def children(monkeypatch):
    """A queue of the child processes as they start, each with the number then running."""
    started, queue = [], asyncio.Queue()
    start = asyncio.create_subprocess_exec

    async def record(*command, **options):
        started.append(child := await start(*command, **options))
        queue.put_nowait((child, sum(other.returncode is None for other in started)))
        return child

    monkeypatch.setattr(asyncio, "create_subprocess_exec", record)
    return queue


@pytest.mark.parametrize("name", SAMPLE)
async def test_the_server_says_what_the_kit_says(name):
    (upload,) = (upload for upload in CORPUS if upload.name == name)
    call = (upload.filename, upload.data, Limits())
    assert await screen_apart(*call) == screen_upload(*call)


async def test_the_limits_reach_the_child():
    result = await screen_apart("a.zip", zipped({"agent.py": AGENT, "a": ""}), Limits(upload_files=1))
    assert "more than 1 files" in result.findings[0].message


@pytest.mark.parametrize(
    "source_mib",
    [
        pytest.param(1, marks=pytest.mark.long),
        pytest.param(Limits().source_mib, marks=[pytest.mark.long, pytest.mark.extra]),
    ],
)
async def test_the_densest_table_that_fits_the_limit_passes(source_mib):
    limits = Limits(source_mib=source_mib, upload_mib=source_mib, unpacked_mib=source_mib)
    result = await screen_apart("agent.py", (AGENT + digits(source_mib * MIB)).encode(), limits)
    assert result.findings == ()
    assert result.code.entry == "agent.py"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
async def test_running_out_of_memory_is_a_rejection_that_names_the_file(monkeypatch):
    monkeypatch.setattr(screening, "memory_cap", lambda limits: 150 * MIB)
    result = await screen_apart("a.zip", zipped({"agent.py": AGENT, "table.py": digits(MIB)}), Limits())
    assert result == Screened(None, (too_complex("table.py").finding,))


async def test_running_out_of_time_is_a_rejection_that_names_the_file(monkeypatch):
    monkeypatch.setattr(screening, "CPU_SECONDS", 1)
    tables = {f"table{number}.py": digits(MIB // 4) for number in range(60)}
    result = await screen_apart("a.zip", zipped({"agent.py": AGENT, **tables}), Limits())
    assert result.findings[0].file in tables
    assert result == Screened(None, (too_complex(result.findings[0].file).finding,))


@pytest.mark.parametrize(
    "program",
    [
        "import no_such_module",
        "pass",
        "import os; os._exit(3)",
        'import os; print(\'{"file": "a.py"}\', flush=True); os.kill(os.getpid(), 9)',
    ],
    ids=["broken", "silent", "no memory to start", "killed from outside"],
)
async def test_a_failure_of_the_screens_own_raises(monkeypatch, program):
    stand_in(monkeypatch, program)
    with pytest.raises(ScreenFailed):
        await screen_apart("agent.py", AGENT.encode(), Limits())


async def test_cancelling_kills_the_child(monkeypatch, children):
    stand_in(monkeypatch, "import signal; signal.pause()")
    task = asyncio.create_task(screen_apart("agent.py", bytes(MIB), Limits()))
    child, _ = await children.get()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    with pytest.raises(ProcessLookupError):
        os.kill(child.pid, 0)


async def test_the_screen_runs_at_a_low_priority(monkeypatch):
    report = "import os, sys; sys.stdin.read(); sys.exit(f'{os.nice(0)} {os.getsid(0) == os.getpid()}')"
    monkeypatch.setattr(screening, "COMMAND", (sys.executable, "-c", report))
    with pytest.raises(ScreenFailed, match=f"{max(screening.NICENESS, os.nice(0))} True"):
        await screen_apart("agent.py", b"", Limits())
