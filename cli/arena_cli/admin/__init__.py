"""`arena admin`: what staff do to a running arena, over gRPC."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from arena_cli.admin import audit, settings
from arena_cli.admin.final import commands as final
from arena_cli.admin.final import grades
from arena_cli.admin.matches import commands as matches
from arena_cli.admin.matches import opponents, playoff
from arena_cli.admin.people import accounts, classroom, lti, roster
from arena_cli.admin.rounds import commands as rounds
from arena_cli.admin.rounds import gauntlet, tiers, workers
from arena_cli.admin.session import Session
from arena_cli.admin.submissions import commands as submissions
from arena_cli.options import DEFAULT_HOME, ActorOption, HomeOption
from arena_common.errors import UsageError
from arena_ops import FIRST_STAFF_HANDLE
from arena_ops.credentials import read_credential


class AdminGroup(TyperGroup):
    """Other commands take --home at the end, so people type it there, and are told where it goes."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            flag = getattr(error, "option_name", None)
            for option in self.params:
                if flag in option.opts:
                    raise UsageError(
                        f"{flag} goes straight after `admin`, "
                        f"as in `arena admin {flag} {option.metavar} {ctx.invoked_subcommand} ...`."
                    ) from error
            raise


app = typer.Typer(cls=AdminGroup, no_args_is_help=True)
app.add_typer(classroom.app, name="class")
app.add_typer(accounts.app, name="accounts")
app.add_typer(roster.app, name="roster")
app.add_typer(lti.app, name="lti")
app.add_typer(submissions.app, name="submissions")
app.add_typer(rounds.app, name="rounds")
app.add_typer(workers.app, name="workers")
app.add_typer(tiers.app, name="tiers")
app.add_typer(gauntlet.app, name="gauntlet")
app.add_typer(playoff.app, name="playoff")
app.add_typer(matches.app, name="matches")
app.add_typer(opponents.app, name="opponents")
app.add_typer(settings.app, name="settings")
app.add_typer(final.app, name="final")
app.add_typer(grades.app, name="grades")
app.add_typer(audit.app, name="audit")


@app.callback()
def admin(
    context: typer.Context,
    home: HomeOption = DEFAULT_HOME,
    address: Annotated[
        str | None,
        typer.Option(envvar="ARENA_ADDRESS", metavar="HOST:PORT", help="A remote arena's admin_address."),
    ] = None,
    tls_dir: Annotated[
        Path | None,
        typer.Option(
            envvar="ARENA_TLS_DIR",
            metavar="DIR",
            help="For --address, the owner's: has authority.crt, admin.crt and admin.key.",
        ),
    ] = None,
    credential: Annotated[
        Path | None,
        typer.Option(envvar="ARENA_CREDENTIAL", metavar="FILE", help="Your own, from your account page."),
    ] = None,
    actor: ActorOption = FIRST_STAFF_HANDLE,
) -> None:
    typed = {
        name
        for name in ("home", "address", "tls_dir", "credential", "actor")
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE"
    }
    if credential and ("credential" in typed or not typed & {"home", "address"}):
        if typed - {"credential"}:
            raise UsageError(
                "A credential names the arena and you; leave out --home, --address, --tls-dir and --as."
            )
        own = read_credential(credential)
        context.obj = Session(home, own.handle, credential=own)
        return
    if "home" in typed:
        if "address" in typed:
            raise UsageError("--home and --address each name an arena; give only one.")
        address = None  # a flag beats a variable
    if "tls_dir" in typed and address is None:
        raise UsageError("--tls-dir is for a remote arena; give its --address too.")
    context.obj = Session(home, actor, address, tls_dir)
