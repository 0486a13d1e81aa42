"""`arena admin`: what staff do to a running arena, over gRPC."""

from typing import Annotated

import typer

from arena_cli.admin import accounts, audit, final, grades, roster, rounds, settings, submissions
from arena_cli.admin.session import Session
from arena_cli.options import DEFAULT_HOME, FIRST_STAFF_HANDLE, HomeOption

app = typer.Typer(no_args_is_help=True)
app.add_typer(accounts.app, name="accounts")
app.add_typer(roster.app, name="roster")
app.add_typer(submissions.app, name="submissions")
app.add_typer(rounds.app, name="rounds")
app.add_typer(settings.app, name="settings")
app.add_typer(final.app, name="final")
app.add_typer(grades.app, name="grades")
app.add_typer(audit.app, name="audit")


@app.callback()
def admin(
    context: typer.Context,
    home: HomeOption = DEFAULT_HOME,
    actor: Annotated[
        str,
        typer.Option(
            "--as", envvar="ARENA_STAFF", metavar="HANDLE", help="The staff account that signs the audit log."
        ),
    ] = FIRST_STAFF_HANDLE,
) -> None:
    """Act as staff on a running arena."""
    context.obj = Session(home, actor)
