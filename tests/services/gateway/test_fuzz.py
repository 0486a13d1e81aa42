"""schemathesis calls every REST route with what the OpenAPI document allows, and with what it doesn't."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from arena_proto.v1.competition_pb2 import ChangeTermsRequest
from tests.support.arena import arena_up, shorten

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Whether the competition is closed, and which routes. DELETE is last, as it may revoke the token in use.
PASSES = (
    ("no", "--exclude-method", "DELETE", "--exclude-path-regex", "^/staff/"),
    ("yes", "--include-path-regex", "^(?!/staff/).*(games|submissions)"),
    ("yes", "--include-method", "DELETE"),
)
STAFF_PASSES = (("no", "--include-path-regex", "^/staff/"),)


@pytest.mark.long
@pytest.mark.parametrize("as_staff", [False, pytest.param(True, marks=pytest.mark.extra)])
async def test_no_call_gets_a_5xx_or_an_answer_that_is_not_described(tmp_path, as_staff):
    async with arena_up(tmp_path / "home", ARENA_UPLOADS_PER_HOUR="10000") as arena:
        await shorten(arena)
        student, rival = await arena.student(), await arena.student()
        await student.result(await student.start_run(await student.submit()))
        await rival.submit()
        await asyncio.to_thread(arena.admin_json, "rounds", "start", "--publish")
        document = f"{arena.url}/api/v1/openapi.json"
        caller = await arena.student(staff=True) if as_staff else student
        for closed, *part in STAFF_PASSES if as_staff else PASSES:
            change = ChangeTermsRequest(actor="operator", values={"closed": closed})
            await arena.staff.competition.ChangeTerms(change)
            command = [
                *(Path(sys.executable).with_name("schemathesis"), "run", document, *part),
                *("--header", f"Authorization: Bearer {caller.token}", "--checks", CHECKS),
                *("--max-examples", "25", "--seed", "1", "--phases", "examples,coverage,fuzzing"),
            ]
            result = await asyncio.to_thread(
                subprocess.run, command, capture_output=True, text=True, cwd=tmp_path
            )
            assert result.returncode == 0, result.stdout + result.stderr
