import asyncpg
import pytest

from arena_common.database import open_pool
from arena_common.service import in_background
from arena_registry.accounts.credentials import keep_clearing_expired
from tests.support.arena import Caller, eventually, one_line_error
from tests.support.data import edits, stored


async def test_add_gives_a_token_that_works_and_a_link(still_arena):
    account = still_arena.admin_json("accounts", "add", "Mixed-Case_1", "--approved")
    assert set(account) == {"handle", "token", "sign_in_url"}
    assert account["sign_in_url"].startswith(f"{still_arena.url}/sign-in/")
    assert (await Caller(still_arena.url, token=account["token"]).get("quota")).status == 200
    another = still_arena.admin_json("accounts", "token", "mixed-case_1")["token"]
    assert another != account["token"]
    assert (await Caller(still_arena.url, token=another).get("me"))["handle"] == "Mixed-Case_1"
    assert "is taken" in one_line_error(still_arena.admin("accounts", "add", "mixed-case_1"))


@pytest.mark.parametrize("handle", ["two words", "x" * 40, "é", "=1+1"])
def test_a_bad_handle_is_a_wrong_call(still_arena, handle):
    assert "can't be a handle" in one_line_error(still_arena.admin("accounts", "add", handle), status=2)


async def test_an_unapproved_account_is_told_so_until_staff_approve_it(still_arena):
    student = await still_arena.student(approved=False)
    for reply in (await student.upload(), await student.get("submissions"), await student.get("quota")):
        assert (reply.status, "not approved" in reply["detail"]) == (403, True)
    [account] = still_arena.admin_json("accounts", "approve", student.handle.upper())["accounts"]
    assert account["status"] == "approved"
    assert (await student.upload()).status == 201


async def test_only_staff_can_sign_an_admin_command(still_arena):
    student, colleague = await still_arena.student(), await still_arena.student(staff=True)
    assert "not staff" in one_line_error(still_arena.admin("--as", student.handle, "accounts", "add", "nope"))
    assert "not staff" in one_line_error(still_arena.admin("--as", student.handle, "rounds", "start"))
    still_arena.admin_json("--as", colleague.handle, "accounts", "add", "signed")
    entries = await still_arena.sql("SELECT actor, action FROM audit_log WHERE details->>'handle' = 'signed'")
    assert entries == [(colleague.handle, "account.add")]


async def test_there_is_only_one_first_account(still_arena):
    assert await still_arena.staff.add_first_account() is None


async def test_secrets_are_stored_only_as_hashes(still_arena):
    student = await still_arena.student()
    text = await stored.credentials_and_audit_log(still_arena)
    assert student.handle in text
    assert student.token not in text
    assert student.sign_in_url.rpartition("/")[2] not in text


async def test_expired_credentials_are_cleared_and_no_others(still_arena):
    handles = [(await still_arena.student()).handle for _ in range(2)]
    await edits.expire_credentials(still_arena, handles[0], "link")
    await still_arena.sql("INSERT INTO registry.tickets VALUES ('old', 1, 'old', now())")

    async def is_cleared():
        return not await still_arena.sql("SELECT 1 FROM registry.tickets WHERE github_id = 1")

    async with (
        open_pool(still_arena.settings, "registry") as pool,
        in_background(keep_clearing_expired(pool)),
    ):
        await eventually(is_cleared)
    left = [{each.kind for each in await stored.credentials(still_arena, handle)} for handle in handles]
    assert left == [{"token"}, {"token", "link"}]


async def test_a_sign_in_link_is_no_token(still_arena):
    student = await still_arena.student()
    assert (
        await Caller(still_arena.url, token=student.sign_in_url.rpartition("/")[2]).get("quota")
    ).status == 401


@pytest.mark.parametrize(
    ("schema", "statement"),
    [
        ("registry", "SELECT * FROM scheduler.rounds"),
        ("scheduler", "SELECT * FROM registry.bundles"),
        ("registry", "DELETE FROM public.audit_log"),
        ("scheduler", "UPDATE public.audit_log SET actor = 'x'"),
    ],
)
async def test_a_service_has_only_its_own_tables_and_can_only_add_to_the_audit_log(
    still_arena, schema, statement
):
    async with open_pool(still_arena.settings, schema) as pool:
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await pool.execute(statement)
