"""The kit's check and a real arena judge every upload alike."""

import asyncio
import re

import pytest

from arena_client.limits import Limits
from arena_client.screen.findings import Finding
from tests.support.arena import arena_up
from tests.support.data.uploads import CORPUS
from tests.support.kit import Kit

BUDGET = 4  # so that the pace is generous, and speed decides nothing


async def arenas_words(student, upload):
    """The findings, and then the verdict, in the form in which the check prints them."""
    reply = await student.upload(upload.data, upload.filename)
    assert reply.status in (201, 422), reply.text
    findings = [f"{each['severity'].capitalize()}: {Finding(**each)}" for each in reply["findings"]]
    if reply.status == 422:
        findings.remove(f"Rejected: {reply['detail']}")
        return 1, [*findings, f"FAIL: {reply['detail']}"]
    smoke = (await student.wait(f"submissions/{reply['id']}", "testing"))["smoke"]
    findings += [f"Warning: {warning}" for warning in smoke["warnings"]]
    return (0, [*findings, "PASS"]) if smoke["passed"] else (1, [*findings, f"FAIL: {smoke['problem']}"])


def kits_words(kit, upload):
    path = f"uploads/{upload.name}/{upload.filename}"
    kit.write({path: upload.data})
    result = kit.run("check.py", kit.folder / path)
    said = [line for line in result.lines if re.match("(Rejected|Warning|Note|FAIL): |PASS$", line)]
    return result.status, said


@pytest.mark.long
@pytest.mark.extra
async def test_the_check_and_the_arena_agree_on_the_whole_corpus(tmp_path):
    kit = Kit(tmp_path)
    kit.stamp(limits=Limits(budget=BUDGET))
    by_kit, by_arena = {}, {}
    async with arena_up(tmp_path / "arena", budget=BUDGET, ARENA_UPLOADS_PER_HOUR="10000") as arena:
        student = await arena.student()
        for upload in CORPUS:
            by_kit[upload.name], by_arena[upload.name] = await asyncio.gather(
                asyncio.to_thread(kits_words, kit, upload), arenas_words(student, upload)
            )
    assert by_kit == by_arena
    passed = {name for name, (status, _) in by_kit.items() if status == 0}
    assert passed == {upload.name for upload in CORPUS if upload.accepted and not upload.smoke_failure}
