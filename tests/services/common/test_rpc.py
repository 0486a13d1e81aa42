import json

import aiohttp
import grpc
import pytest
from google.protobuf.empty_pb2 import Empty
from grpc_health.v1 import health_pb2, health_pb2_grpc

from arena_common.net.certificates import issue_certificates
from arena_common.net.rpc import open_channel
from arena_envd.service import Envd
from arena_proto.v1 import (
    envd_pb2,
    envd_pb2_grpc,
    final_pb2,
    final_pb2_grpc,
    registry_pb2,
    registry_pb2_grpc,
    scheduler_pb2_grpc,
)
from arena_registry.accounts.service import Accounts
from arena_registry.submissions.service import Submissions
from arena_sandboxd.service import Sandboxd
from arena_scheduler.rounds.service import Rounds
from arena_scheduler.tiers.service import Tiers


async def code_of(call):
    with pytest.raises(grpc.aio.AioRpcError) as refused:
        await call
    return refused.value.code()


@pytest.mark.parametrize("servicer", [Accounts, Submissions, Rounds, Tiers, Envd, Sandboxd])
def test_every_method_is_served_and_names_its_callers(servicer):
    methods = [name for name in vars(servicer.__base__) if name[0].isupper()]
    assert methods
    assert [name for name in methods if not getattr(getattr(servicer, name), "callers", None)] == []


async def test_the_gateway_cannot_export_the_final_download_code_or_reach_envd(still_arena):
    async with (
        open_channel(still_arena.settings, role="gateway", to="registry") as registry,
        open_channel(still_arena.settings, role="gateway", to="scheduler") as scheduler,
        open_channel(still_arena.settings, role="gateway", to="envd") as envd,
    ):
        calls = [
            final_pb2_grpc.FinalStub(scheduler).ExportSealed(final_pb2.FinalRequest(actor="operator")),
            registry_pb2_grpc.SubmissionsStub(registry).Download(registry_pb2.SubmissionId(id=1)).read(),
            envd_pb2_grpc.EnvdStub(envd).SealFinal(envd_pb2.SealFinalRequest()),
        ]
        assert [await code_of(call) for call in calls] == [grpc.StatusCode.PERMISSION_DENIED] * 3


async def test_a_certificate_from_another_arena_is_turned_away(still_arena, tmp_path):
    issue_certificates(tmp_path)
    (tmp_path / "authority.crt").write_bytes((still_arena.settings.tls_dir / "authority.crt").read_bytes())
    stranger = still_arena.settings.model_copy(update={"tls_dir": tmp_path})
    async with open_channel(stranger, role="admin", to="scheduler") as channel:
        call = scheduler_pb2_grpc.RoundsStub(channel).GetLeaderboard(Empty())
        assert await code_of(call) == grpc.StatusCode.UNAVAILABLE


@pytest.mark.parametrize("service", ["registry", "scheduler", "envd"])
async def test_a_service_has_health_metrics_and_a_log_of_json(still_arena, service):
    async with open_channel(still_arena.settings, role="admin", to=service) as channel:
        health = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health.SERVING
    events = [
        json.loads(line) for line in (still_arena.home.logs / f"{service}.log").read_text().splitlines()
    ]
    [serving] = [event for event in events if event["event"] == "serving"]
    assert serving["service"] == service
    async with aiohttp.request("GET", serving["metrics"]) as response:
        assert "arena_rpc_seconds" in await response.text()
