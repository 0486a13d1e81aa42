from typing import Annotated

import typer

from arena_cli.admin.session import Fields, perform
from arena_cli.options import JsonOption
from arena_cli.output import print_table
from arena_proto.v1.registry_pb2 import AddAccountRequest, StaffRequest

app = typer.Typer(help="People, their tokens and their sign-in links.", no_args_is_help=True)

Handle = Annotated[str, typer.Argument(metavar="HANDLE")]


@app.command()
def add(
    context: typer.Context,
    handle: Handle,
    approved: Annotated[bool, typer.Option("--approved", help="Let it upload at once.")] = False,
    is_staff: Annotated[bool, typer.Option("--staff", help="Make it a staff account.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Add an account, with an API token and a one-time sign-in link."""
    perform(
        context,
        lambda staff: staff.accounts.AddAccount(
            AddAccountRequest(actor=staff.actor, handle=handle, approved=approved, staff=is_staff)
        ),
        as_json,
        _show_secrets,
    )


@app.command()
def approve(context: typer.Context, handle: Handle, as_json: JsonOption = False) -> None:
    """Let an account upload."""
    perform(
        context,
        lambda staff: staff.accounts.ApproveAccount(staff.account_request(handle)),
        as_json,
        lambda account: print(f"{account['handle']} is approved."),
    )


@app.command()
def token(context: typer.Context, handle: Handle, as_json: JsonOption = False) -> None:
    """Issue another API token."""
    perform(
        context,
        lambda staff: staff.accounts.IssueToken(staff.account_request(handle)),
        as_json,
        _show_secrets,
    )


@app.command()
def link(context: typer.Context, handle: Handle, as_json: JsonOption = False) -> None:
    """Issue another one-time sign-in link."""
    perform(
        context,
        lambda staff: staff.accounts.IssueSignInLink(staff.account_request(handle)),
        as_json,
        _show_secrets,
    )


@app.command("list")
def list_accounts(context: typer.Context, as_json: JsonOption = False) -> None:
    """List every account."""
    perform(
        context,
        lambda staff: staff.accounts.ListAccounts(StaffRequest(actor=staff.actor)),
        as_json,
        _show_list,
    )


def _show_secrets(reply: Fields) -> None:
    for name, label in (("handle", "Handle"), ("token", "API token"), ("sign_in_url", "Sign-in link")):
        if name in reply:
            print(f"{label + ':':14}{reply[name]}")


def _show_list(reply: Fields) -> None:
    rows = (
        [
            each["handle"],
            each["status"],
            "staff" if each["staff"] else "student",
            each.get("github_login", ""),
        ]
        for each in reply["accounts"]
    )
    print_table(["Handle", "Status", "Role", "GitHub"], rows)
