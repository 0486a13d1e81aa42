"""The commands and their flags. Each imports its work only when it runs, so that --help is quick."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from arena_cli.groups import WithGroups
from arena_cli.options import (
    DEFAULT_HOME,
    ActorOption,
    AgentArgument,
    BudgetOption,
    EnvDirOption,
    HomeOption,
    JsonOption,
    LimitOption,
    PortOption,
    PresetOption,
    SandboxOption,
    SeedOption,
    Suite,
    argument,
    flag,
    option,
)
from arena_common.errors import UsageError
from arena_ops import FIRST_STAFF_HANDLE
from arena_ops.runner import run

ONE_PRESET_OF_EACH_CONDITION = (0, 8, 16, 24, 32, 40, 48, 49)  # and of each layout

app = typer.Typer(
    cls=WithGroups,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class ServiceName(StrEnum):
    gateway = "gateway"
    registry = "registry"
    scheduler = "scheduler"
    worker = "worker"
    envd = "envd"
    sandboxd = "sandboxd"


def _print_release(asked: bool) -> None:
    if asked:
        from arena_client.stamp import RELEASE

        print(f"arena {RELEASE}")
        raise typer.Exit


@app.callback()
def top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_release, is_eager=True, help="Show the release.")
    ] = False,
) -> None:
    """A competition for agents that must find out what winning means."""


@app.command()
def demo(
    home: Annotated[Path | None, option("DIR", "Keep the demo's arena here.")] = None,
    serve: Annotated[bool, flag("--serve", "Stay up afterwards, for browsing.")] = False,
    full: Annotated[bool, flag("--full", "Play the full budget of games.")] = False,
    port: PortOption = 0,
    sandbox: SandboxOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play a whole small competition through all five services."""
    from arena_cli.demo import run_demo

    run(run_demo(home, serve=serve, full=full, port=port, sandbox=sandbox, as_json=as_json))


@app.command()
def up(
    home: HomeOption = DEFAULT_HOME,
    port: PortOption = None,
    sandbox: SandboxOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve an arena until stopped. The first start prints a staff sign-in link."""
    from arena_cli.up import serve_arena

    run(serve_arena(home, port=port, sandbox=sandbox, as_json=as_json))


@app.command()
def score(
    agent: AgentArgument,
    preset: PresetOption = None,
    env_dir: EnvDirOption = None,
    budget: BudgetOption = None,
    seed: SeedOption = 0,
    sandbox: SandboxOption = None,
    limit: LimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score one agent, with no database. It plays all 56 presets unless told otherwise."""
    from arena_cli.offline.score import score_agent
    from arena_cli.offline.trials import Setup, choose_environments, choose_limits

    environments = choose_environments(preset or [], env_dir)
    limits = choose_limits(limit or [], budget)
    run(score_agent(agent, Setup(environments, limits, seed, sandbox), as_json=as_json))


@app.command()
def benchmark(
    agent: AgentArgument,
    out: Annotated[Path, option("DIR", "A new folder, or that of a run to continue.")],
    suite: Annotated[Suite, typer.Option(help="The paper's 56 presets, or the open suite.")] = Suite.paper,
    preset: PresetOption = None,
    env_dir: EnvDirOption = None,
    fresh: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1000, help="Play N environments drawn from the seed instead."),
    ] = None,
    budget: BudgetOption = None,
    checkpoints: Annotated[
        str | None,
        option("N,N,...", "Examine it after so many games. The last is the budget."),
    ] = None,
    checkpoint_games: Annotated[
        int | None, option("N", "Games at each checkpoint: 20, or 10 in the open suite.")
    ] = None,
    checkpoint_opponent: Annotated[
        list[str] | None, option("NAME", "Who is played at each checkpoint besides random; repeatable.")
    ] = None,
    games: Annotated[int, option("N", "Final games against each opponent.")] = 20,
    opponent: Annotated[
        list[str] | None,
        option(
            "NAME",
            "paper-mcts-N, mcts-N or minimax-N, in place of paper-mcts-100; repeatable. "
            "random is always played.",
        ),
    ] = None,
    no_curve: Annotated[bool, flag("--no-curve", "Skip the checkpoints before the last.")] = False,
    tell: Annotated[
        bool, flag("--tell", "For reference, also examine a copy whose tell() is given the objective.")
    ] = False,
    packages: Annotated[
        Path | None, option("DIR", "Let the agent import the packages here. Needs --sandbox process.")
    ] = None,
    seed: Annotated[int, option("N", "Seeds the agent, the opponents and --fresh.")] = 0,
    seeds: Annotated[
        int, typer.Option(metavar="N", min=1, max=100, help="Train this many times, from --seed up.")
    ] = 1,
    sandbox: SandboxOption = None,
    limit: LimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a benchmark for one agent, and write its tables, curves and games. Run it again to continue."""
    from arena_cli.benchmark import agent_code, options
    from arena_cli.benchmark.command import run_benchmark
    from arena_cli.offline.trials import screened_code
    from arena_grading.benchmark.plan import Plan

    usual = options.DEFAULTS[suite]
    points, limits = options.choose_checkpoints(checkpoints, budget, limit or [], suite, curve=not no_curve)
    each = usual.checkpoint_games if checkpoint_games is None else checkpoint_games
    examiners = checkpoint_opponent or usual.checkpoint_opponents
    agent_code.check_apart(agent, out)
    screened = screened_code(agent, limits)
    planned = Plan(
        agent_sha256=agent_code.content_hash(screened),
        packages=agent_code.choose_packages(packages, sandbox),
        seeds=tuple(range(seed, seed + seeds)),
        limits=limits,
        checkpoints=points,
        checkpoint_games=options.choose_games(each, "--checkpoint-games"),
        checkpoint_opponents=options.choose_opponents(examiners),
        games=options.choose_games(games),
        opponents=options.choose_opponents(opponent or usual.opponents or examiners),
        tell=tell,
        suite=suite.value,
        fresh=fresh is not None,
        environments=options.choose_tier(preset or [], env_dir or [], fresh, seed, suite),
    )
    run(run_benchmark(agent, screened, planned, out, sandbox=sandbox, as_json=as_json))


@app.command()
def gauntlet(
    agent: AgentArgument,
    arena: Annotated[str | None, option("URL", "Play the environments of that arena's gauntlet.")] = None,
    preset: PresetOption = None,
    env_dir: EnvDirOption = None,
    budget: BudgetOption = None,
    seed: SeedOption = 0,
    sandbox: SandboxOption = None,
    limit: LimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Climb six opponents, with no database. It plays one preset of each condition unless told otherwise."""
    from arena_cli.offline.gauntlet import environments_at, run_gauntlet
    from arena_cli.offline.trials import Setup, choose_environments, choose_limits

    if arena and (preset or env_dir):
        raise UsageError("--arena takes the place of --preset and --env-dir; give one or the other.")
    limits = choose_limits(limit or [], budget)
    presets = preset or (() if env_dir else ONE_PRESET_OF_EACH_CONDITION)
    environments = run(environments_at(arena)) if arena else choose_environments(presets, env_dir)
    run(run_gauntlet(agent, Setup(environments, limits, seed, sandbox), as_json=as_json))


@app.command()
def tournament(
    teams: Annotated[Path, argument("DIR", "It holds a folder for each team.")],
    out: Annotated[Path, option("SITE", "The folder to write the site in.")],
    preset: PresetOption = None,
    env_dir: EnvDirOption = None,
    budget: BudgetOption = None,
    seed: SeedOption = 0,
    sandbox: SandboxOption = None,
    limit: LimitOption = None,
    strict: Annotated[
        bool, flag("--strict", "Exit 1 if a team is refused, faults or moves illegally.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Play a league round between folders, with no database, and write a static leaderboard."""
    from arena_cli.offline.trials import Setup, choose_environments, choose_limits
    from arena_cli.tournament.command import run_tournament

    environments = choose_environments(preset or [], env_dir)
    limits = choose_limits(limit or [], budget)
    setup = Setup(environments, limits, seed, sandbox)
    run(run_tournament(teams, out, setup, strict=strict, as_json=as_json))


@app.command()
def doctor(
    home: HomeOption = DEFAULT_HOME, sandbox: SandboxOption = None, as_json: JsonOption = False
) -> None:
    """Say whether this machine is fit to grade. It takes about a minute, on every core."""
    from arena_cli.doctor import run_doctor

    run(run_doctor(home, sandbox=sandbox, as_json=as_json))


@app.command()
def verify(
    bundle: Annotated[Path, argument("BUNDLE", "The final's zip, or its unzipped folder.")],
    commitment: Annotated[str | None, option("HASH", "The hash that you noted before the final.")] = None,
    games_hash: Annotated[str | None, option("HASH", "The hash that you noted with the results.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Check a final offline: both hashes, every game, and the standings."""
    from arena_cli.offline.verify import verify_bundle

    verify_bundle(bundle, commitment, games_hash, as_json=as_json)


@app.command()
def serve(service: Annotated[ServiceName, typer.Argument(metavar="SERVICE")]) -> None:
    """Run gateway, registry, scheduler, worker, envd or sandboxd alone, with ARENA_ variables as settings."""
    from arena_ops.serve import serve_one

    serve_one(service.value, supervised=False)


@app.command()
def migrate(
    wait: Annotated[bool, flag("--wait", "Change nothing, and wait until another has done it.")] = False,
) -> None:
    """Bring the database at ARENA_DATABASE_URL up to date. `arena up` does this by itself."""
    from arena_cli.output import say
    from arena_ops.arena import migrate_database
    from arena_ops.deploy.logins import allow_logins, await_migrations
    from arena_ops.home import checked_settings

    settings = checked_settings()
    if (url := settings.database_url) is None:
        raise UsageError("There is no database to migrate; set ARENA_DATABASE_URL.")
    if wait:
        run(await_migrations(url, say))
        return
    run(migrate_database(url))
    if settings.database_passwords:
        run(allow_logins(url, settings.database_passwords.items()))


@app.command()
def certificates(folder: Annotated[Path, argument("DIR", "A new or empty folder.")]) -> None:
    """Issue the certificates for mutual TLS, in a folder for each role. `arena up` does this by itself."""
    import asyncio

    from arena_common.net.certificates import issue_role_folders

    issued = run(asyncio.to_thread(issue_role_folders, folder))
    print(
        f"{'Issued' if issued else 'Kept'} the certificates in {folder}. Give each role only its own folder."
    )


@app.command()
def next_term(
    folder: Annotated[Path, argument("DIR", "Next term's home: a new or empty folder.")],
    course_name: Annotated[str, option("TEXT", "Such as: CS 440, Spring 2027.")] = "",
    home: HomeOption = DEFAULT_HOME,
    as_json: JsonOption = False,
) -> None:
    """Start next term's home from this one's staff and settings, with its entries to compare with."""
    from arena_cli.backups import print_next_term
    from arena_ops.next_term import start_next_term

    print_next_term(run(start_next_term(home, folder, course_name)), as_json)


@app.command()
def backup(
    file: Annotated[Path, argument("FILE", "The archive to make. It must not exist.")],
    home: HomeOption = DEFAULT_HOME,
    actor: ActorOption = FIRST_STAFF_HANDLE,
    as_json: JsonOption = False,
) -> None:
    """Save the database, the final's secret and arena.toml, whether the arena is running or stopped."""
    from arena_cli.backups import print_saved
    from arena_ops.backup.save import back_up

    print_saved(run(back_up(file, home, actor)), as_json)


@app.command()
def restore(
    file: Annotated[Path, argument("FILE", "An archive that `arena backup` made.")],
    home: HomeOption = DEFAULT_HOME,
    external: Annotated[
        bool, flag("--external-database", "Restore into the empty database at ARENA_DATABASE_URL.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a new or empty home from a backup."""
    from arena_cli.backups import print_restored, say_left_out
    from arena_cli.output import print_json
    from arena_ops.backup.restore import restore_home
    from arena_ops.home import Home

    restored, made = run(restore_home(file, home, external=external)), Home(home)
    say_left_out(restored, str(made.settings_file))
    if as_json:
        manifest = restored.manifest.model_dump(mode="json")
        print_json({"home": str(made.path), "left_out": restored.left_out, **manifest})
    else:
        print_restored(restored, f"arena up --home {shlex.quote(str(made.path))}")
