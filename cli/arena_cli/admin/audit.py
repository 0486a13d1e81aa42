import json
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from arena_cli.admin.session import Commands, Session
from arena_cli.options import option
from arena_cli.output import print_fields, print_table, say
from arena_common.errors import UsageError
from arena_common.net.messages import to_dict
from arena_ops.staff import Staff
from arena_proto.v1.people_pb2 import AuditEntry, AuditRequest

UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
TIMEOUT_SECONDS = 300

app = Commands("The log of every change.")


@app.command("list")
def list_entries(
    session: Session,
    actor: Annotated[str, option("HANDLE", "Only what this account did.")] = "",
    about: Annotated[str, option("HANDLE", "Only what was done to this account.")] = "",
    action: Annotated[str, option("NAME", "Such as account.approve, or all of: account.")] = "",
    since: Annotated[
        str | None, option("WHEN", "Such as 2h, 7d, 2027-03-01 or 2027-03-01T09:00+01:00.")
    ] = None,
    limit: Annotated[
        int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="The latest N; 0 is all.")
    ] = 50,
) -> None:
    """List the latest entries, oldest first. Times are UTC unless they give an offset."""
    request = AuditRequest(actor=session.actor, by=actor, about=about, action=action, limit=limit)
    if since is not None:
        request.since.FromDatetime(moment_of(since, datetime.now(UTC)))

    async def call(staff: Staff) -> list[AuditEntry]:
        return [entry async for entry in staff.people.ListAudit(request, timeout=TIMEOUT_SECONDS)]

    entries = session.ask(call)
    if limit and len(entries) == limit:
        say(f"These are the latest {limit}; --limit 0 gives all.")
    if session.as_json:
        print_fields(entries=[to_dict(entry) | {"details": json.loads(entry.details)} for entry in entries])
    else:
        _show(entries)


def moment_of(text: str, now: datetime) -> datetime:
    try:
        if ago := re.fullmatch(r"(\d+) ?([mhdw])", text.strip()):
            return now - timedelta(**{UNITS[ago[2]]: int(ago[1])})
        moment = datetime.fromisoformat(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            f"--since can't be {text!r}; give an age such as 2h or 7d, or a time such as 2027-03-01T09:00."
        ) from None


def _show(entries: list[AuditEntry]) -> None:
    if not entries:
        print("No entry matches.")
        return
    print_table(
        ["When (UTC)", "Actor", "Action", "Details"],
        (
            [
                *(entry.at.ToJsonString()[:19].replace("T", " "), entry.actor, entry.action),
                # repr keeps what a student typed from steering the terminal.
                " ".join(
                    f"{name}={value!r}"
                    for name, value in json.loads(entry.details).items()
                    if value is not None
                ),
            ]
            for entry in entries
        ),
    )
