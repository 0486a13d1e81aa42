"""`arena deploy`: an arena in containers. Each command imports its work only when it runs."""

import asyncio
import shlex
from pathlib import Path
from typing import Annotated

import typer

from arena_cli.backups import print_restored, print_saved, say_left_out
from arena_cli.options import ActorOption, JsonOption, argument, flag, option
from arena_cli.output import print_json, say
from arena_common.errors import UsageError
from arena_ops import FIRST_STAFF_HANDLE
from arena_ops.backup.save import save_archive
from arena_ops.deploy.cluster import Cluster
from arena_ops.deploy.compose import Deployment
from arena_ops.deploy.images import build_services_image
from arena_ops.deploy.upkeep import add_first_account, backup_source, deployment_in, restore_deployment
from arena_ops.runner import run, until_stopped

app = typer.Typer(no_args_is_help=True)

Folder = Annotated[Path, argument("DIR", "The deployment's folder.")]


@app.command()
def image(
    base: Annotated[
        str | None,
        option("IMAGE", "An image with Python 3.11, or `local` to use this machine's and pull none."),
    ] = None,
    tag: Annotated[str, typer.Option(metavar="NAME")] = "othello-arena:latest",
) -> None:
    """Build the services' image from this checkout."""
    build_services_image(tag, base, say)


@app.command()
def prepare(
    folder: Folder,
    kubernetes: Annotated[bool, flag("--kubernetes", "Make it for Helm, and not for Compose.")] = False,
    namespace: Annotated[str | None, option("NAME", "In Kubernetes. The default is `arena`.")] = None,
) -> None:
    """Make DIR, with Compose files or a Helm chart, certificates and passwords.

    Repeat it after changing arena.toml.
    """
    deployment = Cluster(folder, namespace) if kubernetes or namespace else deployment_in(folder)
    run(asyncio.to_thread(deployment.prepare))
    print(f"Prepared. Next: {deployment.start_command}")


@app.command()
def forward(folder: Folder) -> None:
    """Bring a cluster's site and its ports for `arena admin` to this machine, until Ctrl-C."""
    cluster = deployment_in(folder)
    if not isinstance(cluster, Cluster):
        raise UsageError(f"{folder} is not for Kubernetes; give a folder from `prepare --kubernetes`.")

    async def hold() -> None:
        async with cluster.forwarded(say) as addresses:
            tls = shlex.quote(str(cluster.tls / "admin"))
            print(f"The site is at http://{addresses['gateway']}. For `arena admin`, in another shell:")
            print(f"export ARENA_ADDRESS={addresses['registry']} ARENA_TLS_DIR={tls}", flush=True)
            await until_stopped()

    run(hold())


@app.command()
def first_account(folder: Folder, as_json: JsonOption = False) -> None:
    """Make the first staff account, and print its sign-in link."""
    link = run(add_first_account(deployment_in(folder)))
    if as_json:
        print_json({"handle": FIRST_STAFF_HANDLE, "sign_in_url": link})
    else:
        print(f"Staff sign-in link, for the account {FIRST_STAFF_HANDLE} (it works once): {link}")


@app.command()
def add_machine(
    folder: Folder,
    new: Annotated[Path, argument("NEW", "The folder to make, for the other machine.")],
    main_ip: Annotated[str, option("IP", "This machine's address, as the other sees it.")],
) -> None:
    """Make the folder from which another machine runs a worker, an envd and a sandboxd."""
    main = deployment_in(folder)
    if not isinstance(main, Deployment):
        raise UsageError(f"{folder} is for Kubernetes; add workers with `kubectl scale deployment/worker`.")
    run(asyncio.to_thread(main.add_machine, Deployment(new), main_ip))
    print(
        f"Made {new}, which holds secrets. Move it to the other machine, and `arena deploy prepare` it there."
    )


@app.command()
def backup(
    folder: Folder,
    file: Annotated[Path, argument("FILE", "The archive to make. It must not exist.")],
    actor: ActorOption = FIRST_STAFF_HANDLE,
    as_json: JsonOption = False,
) -> None:
    """Save a running deployment's database, the final's secret and arena.toml."""
    print_saved(run(save_archive(file, backup_source(deployment_in(folder), actor))), as_json)


@app.command()
def restore(
    folder: Folder, file: Annotated[Path, argument("FILE", "A backup of a deployment or of a home.")]
) -> None:
    """Fill a new deployment from a backup. Only its `postgres` may have been started."""
    deployment = deployment_in(folder)
    restored = run(restore_deployment(deployment, file))
    say_left_out(restored, "arena.toml")
    print_restored(restored, deployment.start_command)
