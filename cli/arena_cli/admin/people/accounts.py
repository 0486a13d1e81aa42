from collections.abc import Awaitable, Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from arena_cli.admin.session import ask, perform
from arena_cli.options import JsonOption
from arena_cli.output import print_fields, print_table, say
from arena_common.errors import UsageError
from arena_proto.v1.final_pb2 import DisqualifyRequest, Recomputed
from arena_proto.v1.people_pb2 import ApprovePendingRequest, SetStaffRequest, StatusRequest
from arena_proto.v1.registry_pb2 import (
    Account,
    AccountList,
    AddAccountRequest,
    NewAccount,
    SignInLink,
    StaffRequest,
    Token,
)

if TYPE_CHECKING:
    from arena_ops.staff import Staff

RECOMPUTE_SECONDS = 600

app = typer.Typer(help="People: their status, staff rights, tokens and sign-in links.", no_args_is_help=True)

Handle = Annotated[str, typer.Argument(metavar="HANDLE")]
Handles = Annotated[list[str], typer.Argument(metavar="HANDLE...")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="For the audit log; only staff see it.")]


class Status(StrEnum):
    pending = "pending"
    approved = "approved"
    suspended = "suspended"
    disqualified = "disqualified"


@app.command()
def add(
    context: typer.Context,
    handle: Handle,
    approved: Annotated[bool, typer.Option("--approved", help="Let it upload at once.")] = False,
    is_staff: Annotated[bool, typer.Option("--staff", help="Make it a staff account.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Add an account, with an API token and a one-time sign-in link."""
    request = AddAccountRequest(actor=context.obj.actor, handle=handle, approved=approved, staff=is_staff)
    perform(context, lambda staff: staff.accounts.AddAccount(request), as_json, _show_new_account)
    if not (approved or is_staff):
        say(f"It can't upload until you run `arena admin accounts approve {handle}`.")


@app.command()
def approve(
    context: typer.Context,
    handles: Annotated[list[str] | None, typer.Argument(metavar="HANDLE...")] = None,
    all_pending: Annotated[bool, typer.Option("--all-pending", help="Everyone who is waiting.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Let accounts take part. It also ends a suspension, but not a disqualification."""
    if bool(handles) == all_pending:
        raise UsageError("Say whom to approve: give either handles or --all-pending.")
    if handles:
        _set_status(context, handles, "approved", "", as_json)
    else:
        request = ApprovePendingRequest(actor=context.obj.actor, everyone=True)
        perform(context, lambda staff: staff.people.ApprovePending(request), as_json, _show_statuses)


@app.command()
def suspend(
    context: typer.Context, handles: Handles, reason: Reason = "", as_json: JsonOption = False
) -> None:
    """Keep accounts from uploads, runs and new rounds until they are approved again. Their results stay."""
    _set_status(context, handles, "suspended", reason, as_json)


@app.command()
def disqualify(
    context: typer.Context,
    handle: Handle,
    reason: Reason,
    publicly: Annotated[
        bool,
        typer.Option("--publicly", help="Also take it out of published rounds, where anyone can notice."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Put an account out of the competition: out of the final, and of every round that is not yet public."""
    request = DisqualifyRequest(handle=handle, reason=reason, publicly=publicly)
    _change_disqualification(context, lambda staff: staff.final.Disqualify, request, as_json)


@app.command()
def reinstate(
    context: typer.Context, handle: Handle, reason: Reason = "", as_json: JsonOption = False
) -> None:
    """Undo a disqualification: the account gets back its results, and the status that it had."""
    _change_disqualification(
        context, lambda staff: staff.final.Reinstate, DisqualifyRequest(handle=handle, reason=reason), as_json
    )


@app.command()
def grant_staff(context: typer.Context, handles: Handles, as_json: JsonOption = False) -> None:
    """Make accounts staff, approving any that are pending."""
    _set_staff(context, handles, as_json, is_staff=True)


@app.command()
def revoke_staff(context: typer.Context, handles: Handles, as_json: JsonOption = False) -> None:
    """Make staff ordinary accounts. One staff member must remain."""
    _set_staff(context, handles, as_json, is_staff=False)


@app.command()
def unlink_github(context: typer.Context, handle: Handle, as_json: JsonOption = False) -> None:
    """Part an account from its GitHub user, and sign it out everywhere. Its API tokens stay."""

    def show(account: Account) -> None:
        print(f"{account.handle} has no GitHub user now. Next: arena admin accounts link {account.handle}")

    perform(context, lambda staff: staff.people.UnlinkGitHub(staff.account_request(handle)), as_json, show)


@app.command()
def token(context: typer.Context, handle: Handle, as_json: JsonOption = False) -> None:
    """Issue another API token."""
    perform(
        context, lambda staff: staff.accounts.IssueToken(staff.account_request(handle)), as_json, _show_token
    )


@app.command()
def link(context: typer.Context, handle: Handle, as_json: JsonOption = False) -> None:
    """Issue another one-time sign-in link."""
    perform(
        context,
        lambda staff: staff.accounts.IssueSignInLink(staff.account_request(handle)),
        as_json,
        _show_link,
    )


@app.command("list")
def list_accounts(
    context: typer.Context,
    status: Annotated[Status | None, typer.Option(help="Only those with this status.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the accounts."""

    async def call(staff: "Staff") -> AccountList:
        everyone = await staff.accounts.ListAccounts(StaffRequest(actor=staff.actor))
        return AccountList(accounts=[each for each in everyone.accounts if status in (None, each.status)])

    perform(context, call, as_json, _show_list)


def _set_status(context: typer.Context, handles: list[str], status: str, reason: str, as_json: bool) -> None:
    request = StatusRequest(actor=context.obj.actor, handles=handles, status=status, reason=reason)
    perform(context, lambda staff: staff.people.SetStatus(request), as_json, _show_statuses)


def _set_staff(context: typer.Context, handles: list[str], as_json: bool, *, is_staff: bool) -> None:
    def show(reply: AccountList) -> None:
        for account in reply.accounts:
            print(f"{account.handle} is {'staff' if is_staff else 'not staff'}.")

    request = SetStaffRequest(actor=context.obj.actor, handles=handles, staff=is_staff)
    perform(context, lambda staff: staff.people.SetStaff(request), as_json, show)


def _change_disqualification(
    context: typer.Context,
    method: "Callable[[Staff], Callable[..., Awaitable[Recomputed]]]",
    request: DisqualifyRequest,
    as_json: bool,
) -> None:
    async def call(staff: "Staff") -> tuple[Recomputed, str]:
        request.actor = staff.actor
        done = await method(staff)(request, timeout=RECOMPUTE_SECONDS)
        everyone = await staff.accounts.ListAccounts(StaffRequest(actor=staff.actor))
        return done, next(each.status for each in everyone.accounts if each.handle == done.handle)

    done, status = ask(context, call)
    if as_json:
        print_fields(handle=done.handle, status=status, round_ids=list(done.round_ids))
        return
    print(f"{done.handle} is {status}.")
    if done.round_ids:
        print(f"Standings worked out again, in rounds: {', '.join(map(str, done.round_ids))}.")


def _show_statuses(reply: AccountList) -> None:
    for account in reply.accounts:
        print(f"{account.handle} is {account.status}.")
    if not reply.accounts:
        print("Nobody is waiting for approval.")


def _show_new_account(account: NewAccount) -> None:
    _show_token(account)
    print(f"Sign-in link: {account.sign_in_url}")


def _show_token(reply: NewAccount | Token) -> None:
    print(f"Handle:       {reply.handle}\nAPI token:    {reply.token}")


def _show_link(reply: SignInLink) -> None:
    print(f"Handle:       {reply.handle}\nSign-in link: {reply.sign_in_url}")


def _show_list(reply: AccountList) -> None:
    rows = (
        [each.handle, each.status, "staff" if each.staff else "student", each.github_login]
        for each in reply.accounts
    )
    print_table(["Handle", "Status", "Role", "GitHub"], rows)
