"""`python -m bench [PART]...` measures the speed targets. See docs/contributor/measurements.md."""

import importlib
import inspect
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import pytest
import typer

from arena_cli.options import JsonOption
from arena_cli.output import print_json, print_table, say
from arena_common.errors import ArenaError
from arena_common.logs import configure_logging
from arena_ops.runner import quiet_grpc, run
from bench.figures import Figure

Part = StrEnum(
    "Part",
    [
        "engine",
        "toolkit",
        "batch_peers",
        "move",
        "relay",
        "run",
        "workers",
        "start",
        "site",
        "storage",
        "cores",
        "league",
        "night",
    ],
)


def measure(part: str) -> list[Figure]:
    figures = importlib.import_module(f"bench.parts.{part}").measure()
    return list(run(figures) if inspect.iscoroutine(figures) else figures)


def row(figure: Figure) -> list[str]:
    def number(value: float | None, unit: str) -> str:
        return (
            "" if value is None else f"{value:,.{0 if value >= 100 or value % 1 == 0 else 2}f} {unit}".strip()
        )

    unit = figure.unit if figure.ratio is None else "x"
    bounds = {"at most": figure.at_most, "at least": figure.at_least}
    target = "".join(f"{word} {bound:g} {unit}" for word, bound in bounds.items() if bound is not None)
    measured = [number(figure.ours, figure.unit), number(figure.peer, figure.unit), number(figure.ratio, "x")]
    return [figure.what, *measured, target, ("met" if figure.met else "MISSED") if target else ""]


def main(
    parts: Annotated[list[Part] | None, typer.Argument(help="Default: all, in this order.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Run it on an idle Linux machine. It exits with 1 if a target is missed or can't be measured."""
    configure_logging("bench", "error")
    figures, complete = [], True
    for part in parts or Part:
        say(f"Measuring {part} ...")
        try:
            figures += measure(part)
        except (ArenaError, pytest.skip.Exception) as error:  # the second is how the tests' tools refuse
            say(f"{part} was not measured: {error}")
            complete = False
    if as_json:
        print_json([asdict(figure) | {"met": figure.met} for figure in figures])
    else:
        print_table(["What", ">Ours", ">Its peer", ">Ratio", "Target", ""], map(row, figures))
    raise typer.Exit(0 if complete and all(figure.met for figure in figures) else 1)


if __name__ == "__main__":
    quiet_grpc()
    typer.run(main)
