import json
from collections.abc import Awaitable, Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from arena_cli.admin.people import personal_data
from arena_cli.admin.session import Commands, Handle, Session
from arena_cli.new_files import new_file, refuse_to_overwrite
from arena_cli.options import argument, flag, option
from arena_cli.output import print_fields, print_table, say
from arena_common.errors import UsageError
from arena_common.net.messages import to_dict
from arena_ops.staff import Staff
from arena_proto.v1 import registry_pb2 as pb
from arena_proto.v1.final_pb2 import DisqualifyRequest, Recomputed
from arena_proto.v1.people_pb2 import ApprovePendingRequest, SetStaffRequest, StatusRequest

RECOMPUTE_SECONDS = 600

app = Commands("People: their status, staff rights, tokens and sign-in links.")

Handles = Annotated[list[str], typer.Argument(metavar="HANDLE...")]
Reason = Annotated[str, option("TEXT", "For the audit log; only staff see it.")]


class Status(StrEnum):
    pending = "pending"
    approved = "approved"
    suspended = "suspended"
    disqualified = "disqualified"


@app.command()
def add(
    session: Session,
    handle: Handle,
    approved: Annotated[bool, flag("--approved", "Let it upload at once.")] = False,
    is_staff: Annotated[bool, flag("--staff", "Make it an instructor.")] = False,
    assistant: Annotated[bool, flag("--assistant", "Make it an assistant.")] = False,
) -> None:
    """Add an account, with an API token for 30 days and a one-time sign-in link."""
    request = pb.AddAccountRequest(
        actor=session.actor, handle=handle, approved=approved, staff=is_staff, assistant=assistant
    )
    session.perform(lambda staff: staff.accounts.AddAccount(request), _show_new_account)
    if not (approved or is_staff or assistant):
        say(f"It can't upload until you run `arena admin accounts approve {handle}`.")


@app.command()
def approve(
    session: Session,
    handles: Annotated[list[str] | None, typer.Argument(metavar="HANDLE...")] = None,
    all_pending: Annotated[bool, flag("--all-pending", "Everyone who is waiting.")] = False,
) -> None:
    """Let accounts take part. It also ends a suspension, but not a disqualification."""
    if bool(handles) == all_pending:
        raise UsageError("Say whom to approve: give either handles or --all-pending.")
    if handles:
        _set_status(session, handles, "approved", "")
    else:
        request = ApprovePendingRequest(actor=session.actor, everyone=True)
        session.perform(lambda staff: staff.people.ApprovePending(request), _show_statuses)


@app.command()
def suspend(session: Session, handles: Handles, reason: Reason = "") -> None:
    """Keep accounts from uploads, runs and new rounds until they are approved again. Their results stay."""
    _set_status(session, handles, "suspended", reason)


@app.command()
def disqualify(
    session: Session,
    handle: Handle,
    reason: Reason,
    publicly: Annotated[
        bool, flag("--publicly", "Also take it out of published rounds, where anyone can notice.")
    ] = False,
) -> None:
    """Put an account out of the competition: out of the final, and of every round that is not yet public."""
    request = DisqualifyRequest(handle=handle, reason=reason, publicly=publicly)
    _change_disqualification(session, lambda staff: staff.final.Disqualify, request)


@app.command()
def reinstate(session: Session, handle: Handle, reason: Reason = "") -> None:
    """Undo a disqualification: the account gets back its results, and the status that it had."""
    _change_disqualification(
        session, lambda staff: staff.final.Reinstate, DisqualifyRequest(handle=handle, reason=reason)
    )


@app.command()
def grant_staff(
    session: Session,
    handles: Handles,
    assistant: Annotated[bool, flag("--assistant", "In place of instructors.")] = False,
) -> None:
    """Make accounts instructors, approving any that are pending."""
    _set_staff(session, handles, is_staff=True, assistant=assistant)


@app.command()
def revoke_staff(session: Session, handles: Handles) -> None:
    """Make staff ordinary accounts. One instructor must remain."""
    _set_staff(session, handles, is_staff=False)


@app.command()
def unlink_github(session: Session, handle: Handle) -> None:
    """Part an account from its GitHub user, and sign it out everywhere. Its API tokens stay."""

    def show(account: pb.Account) -> None:
        print(f"{account.handle} has no GitHub user now. Next: arena admin accounts link {account.handle}")

    session.perform(lambda staff: staff.people.UnlinkGitHub(staff.account_request(handle)), show)


@app.command()
def unlink_campus(session: Session, handle: Handle) -> None:
    """Part an account from its users at the LMS and the OpenID provider, and sign it out everywhere."""
    session.perform(
        lambda staff: staff.people.UnlinkCampus(staff.account_request(handle)),
        lambda account: print(f"{account.handle} has no campus user now."),
    )


@app.command()
def token(session: Session, handle: Handle) -> None:
    """Issue another API token. One for someone else lapses after 30 days."""
    session.perform(lambda staff: staff.accounts.IssueToken(staff.account_request(handle)), _show_token)


@app.command()
def link(session: Session, handle: Handle) -> None:
    """Issue another one-time sign-in link."""
    session.perform(lambda staff: staff.accounts.IssueSignInLink(staff.account_request(handle)), _show_link)


@app.command()
def revoke_tokens(session: Session, handle: Handle) -> None:
    """End all of an account's API tokens, credentials, sessions and sign-in links, at once."""

    def show(account: pb.Account) -> None:
        print(f"{account.handle} has no tokens now, and is signed out everywhere.")

    session.perform(lambda staff: staff.accounts.RevokeAccess(staff.account_request(handle)), show)


@app.command()
def credential(
    session: Session,
    file: Annotated[Path, argument("FILE", "It must not exist.")],
    name: Annotated[str, option("TEXT", "What your account page lists it as.")] = "arena admin",
) -> None:
    """Save a credential of your own, for `arena admin --credential FILE` on another machine."""
    refuse_to_overwrite([file])
    request = pb.CreateTokenRequest(actor=session.actor, name=name)

    async def save(staff: Staff) -> None:
        with new_file(file) as saved:
            saved.write(json.dumps(to_dict(await staff.accounts.CreateCredential(request))).encode())

    session.ask(save)
    if session.as_json:
        print_fields(file=str(file))
    else:
        print(f"Saved {file}. Keep it as you would a password.")


app.command()(personal_data.data)
app.command()(personal_data.erase)


@app.command("list")
def list_accounts(
    session: Session,
    status: Annotated[Status | None, typer.Option(help="Only those with this status.")] = None,
) -> None:
    """List the accounts."""

    async def call(staff: Staff) -> pb.AccountList:
        everyone = await staff.accounts.ListAccounts(pb.StaffRequest(actor=staff.actor))
        return pb.AccountList(accounts=[each for each in everyone.accounts if status in (None, each.status)])

    session.perform(call, _show_list)


def _set_status(session: Session, handles: list[str], status: str, reason: str) -> None:
    request = StatusRequest(actor=session.actor, handles=handles, status=status, reason=reason)
    session.perform(lambda staff: staff.people.SetStatus(request), _show_statuses)


def _set_staff(session: Session, handles: list[str], *, is_staff: bool, assistant: bool = False) -> None:
    def show(reply: pb.AccountList) -> None:
        for account in reply.accounts:
            print(f"{account.handle} is {f'staff, as an {account.role}' if is_staff else 'not staff'}.")

    request = SetStaffRequest(actor=session.actor, handles=handles, staff=is_staff, assistant=assistant)
    session.perform(lambda staff: staff.people.SetStaff(request), show)


def _change_disqualification(
    session: Session,
    method: Callable[[Staff], Callable[..., Awaitable[Recomputed]]],
    request: DisqualifyRequest,
) -> None:
    async def call(staff: Staff) -> tuple[Recomputed, str]:
        request.actor = staff.actor
        done = await method(staff)(request, timeout=RECOMPUTE_SECONDS)
        everyone = await staff.accounts.ListAccounts(pb.StaffRequest(actor=staff.actor))
        return done, next(each.status for each in everyone.accounts if each.handle == done.handle)

    done, status = session.ask(call)
    if session.as_json:
        print_fields(handle=done.handle, status=status, round_ids=list(done.round_ids))
        return
    print(f"{done.handle} is {status}.")
    if done.round_ids:
        print(f"Standings worked out again, in rounds: {', '.join(map(str, done.round_ids))}.")


def _show_statuses(reply: pb.AccountList) -> None:
    for account in reply.accounts:
        print(f"{account.handle} is {account.status}.")
    if not reply.accounts:
        print("Nobody is waiting for approval.")


def _show_new_account(account: pb.NewAccount) -> None:
    _show_token(account)
    print(f"Sign-in link: {account.sign_in_url}")


def _show_token(reply: pb.NewAccount | pb.Token) -> None:
    print(f"Handle:       {reply.handle}\nAPI token:    {reply.token}")


def _show_link(reply: pb.SignInLink) -> None:
    print(f"Handle:       {reply.handle}\nSign-in link: {reply.sign_in_url}")


def _show_list(reply: pb.AccountList) -> None:
    rows = ([each.handle, each.status, each.role, each.github_login] for each in reply.accounts)
    print_table(["Handle", "Status", "Role", "GitHub"], rows)
