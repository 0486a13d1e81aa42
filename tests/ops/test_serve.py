"""One service at a time, as a container or systemd runs it."""

import asyncio
import json

from google.protobuf.empty_pb2 import Empty

from arena_common.net.rpc import open_channel
from arena_proto.v1.scheduler_pb2_grpc import TiersStub
from tests.support.arena import ARENA, cli, eventually, one_line_error, variables
from tests.support.machine.forks import start_forked
from tests.support.machine.ports import free_ports
from tests.support.machine.shortcuts import judge_boards_by_few_games


async def test_a_migrated_database_is_served_over_tcp_until_sigterm(still_arena, tmp_path):
    await still_arena.sql("CREATE DATABASE alone")
    address = f"127.0.0.1:{free_ports(1)}"
    wiring = {
        "ARENA_DATABASE_URL": still_arena.database_url.replace("@/postgres", "@/alone"),
        "ARENA_TLS_DIR": str(still_arena.settings.tls_dir),
        "ARENA_ADDRESSES__SCHEDULER": address,
    }
    assert "arena migrate" in one_line_error(cli("serve", "scheduler", **wiring))
    assert [cli("migrate", **wiring).returncode for _ in range(2)] == [0, 0]

    command, settings = [*ARENA, "serve", "scheduler"], {"addresses": {"scheduler": address}}
    with (log := tmp_path / "log").open("w") as stderr:
        scheduler = start_forked(command, variables(**wiring), stderr, [judge_boards_by_few_games])
    try:
        said = await eventually(lambda: asyncio.sleep(0, log.read_text().rpartition("\n")[0]))
        assert json.loads(said.splitlines()[0])["event"] == "serving"
        over_tcp = still_arena.settings.model_copy(update=settings)
        async with open_channel(over_tcp, role="admin", to="scheduler") as channel:
            assert len((await TiersStub(channel).ListPublicTiers(Empty())).ladder) == 28
        assert "can't listen" in one_line_error(cli("serve", "scheduler", **wiring))
    finally:
        scheduler.terminate()
        await scheduler.wait()
    assert scheduler.returncode == 0


def test_a_service_without_its_certificates_says_where_they_come_from(tmp_path):
    assert "ARENA_TLS_DIR" in one_line_error(cli("serve", "envd", ARENA_TLS_DIR=str(tmp_path)))
