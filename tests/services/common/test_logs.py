import asyncio

from arena_common import logs
from arena_common.service import in_background
from tests.support.arena import eventually


async def test_a_full_log_is_rotated_under_its_writer_and_the_oldest_goes(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "CHECK_SECONDS", 0.01)
    log = tmp_path / "worker.log"

    def is_newest_old_log(line):
        newest = tmp_path / "worker.log.1"
        try:
            return newest.read_bytes() == line
        except FileNotFoundError:
            return False

    lines = [b"the line numbered %d\n" % number for number in range(logs.OLD_LOGS + 2)]
    with log.open("ab", buffering=0) as writer:
        async with in_background(logs.keep_rotating(log, max_bytes=10)):
            for line in lines:
                writer.write(line)
                await eventually(lambda line=line: asyncio.to_thread(is_newest_old_log, line))
        writer.write(b"short\n")
    kept = [path.read_bytes() for path in sorted(tmp_path.iterdir())]
    assert kept == [b"short\n", *lines[: -logs.OLD_LOGS - 1 : -1]]
