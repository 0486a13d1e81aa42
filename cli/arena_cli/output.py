"""Results go to stdout. Notes and progress go to stderr."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

if TYPE_CHECKING:
    from arena_client.scoring.standings import Standing
    from arena_proto.v1 import scheduler_pb2 as pb
    from arena_proto.v1.gauntlet_pb2 import GauntletScore

SECONDS_BETWEEN_PLAIN_LINES = 10

_notes = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str) -> None:
    _notes.print(text)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def print_fields(*values: object, **named: object) -> None:
    """Prints one JSON object, with the fields of each message or dataclass in `values`, and then `named`."""
    from arena_common.net.messages import to_json

    print_json({name: field for value in (*values, named) for name, field in to_json(value).items()})


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column whose title starts with ">" is aligned right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in columns:
        table.add_column(
            title.lstrip(">"), justify="right" if title.startswith(">") else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(str, row))
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, highlight=False, emoji=False, width=width).print(table)


def print_standings(standings: "Iterable[Standing | pb.Standing]") -> None:
    print_table(
        [">Rank", "Entrant", ">Points", ">Won", ">Drawn", ">Lost", ">SAE", ">Zero-shot", "Faults"],
        (
            [
                *(row.rank, row.handle, f"{row.points:.1f}", row.wins, row.draws, row.losses),
                *(f"{row.sae:.3f}", f"{row.zero_shot:.3f}"),
                ", ".join(f"{count} {kind}" for kind, count in sorted(row.faults.items())) or "none",
            ]
            for row in standings
        ),
    )


def print_score(score: "pb.Score") -> None:
    def wins(trial: "pb.TrialSummary") -> str:
        return " ".join(f"{checkpoint.wins:2}" for checkpoint in trial.curve)

    efficient = [">Efficiency"] if any(trial.HasField("efficiency") for trial in score.environments) else []
    print_table(
        ["Environment", ">SAE", *efficient, "Wins of 20", ">Moves", ">Illegal", ">Clock", "Fault"],
        (
            [
                *(trial.id, f"{trial.sae:.3f}"),
                *(f"{trial.efficiency:.1f}" if trial.HasField("efficiency") else "" for _ in efficient),
                *(wins(trial), trial.moves, trial.illegal_moves),
                *(f"{trial.clock_seconds:.1f} s", trial.fault),
            ]
            for trial in score.environments
        ),
    )
    curve = ", ".join(f"{rate:.0%}" for rate in score.curve)
    print(f"\nSAE {score.sae:.3f}. Win rate at each checkpoint: {curve}.")


def print_gauntlet(score: "GauntletScore") -> None:
    def cells(rung: "GauntletScore.Rung") -> list[object]:
        tally = rung.record
        games = f"{tally.wins} / {tally.draws} / {tally.losses}" if rung.HasField("record") else ""
        since = f"{rung.won_since_percent}%" if rung.HasField("won_since_percent") else ""
        return [rung.opponent, rung.worth, rung.result, games, since, f"{rung.points:g}"]

    print_table(
        ["Opponent", ">Worth", "Result", ">Won / drawn / lost", ">Won since", ">Points"],
        map(cells, score.rungs),
    )
    print(f"\n{score.points:g} of 120: {score.grade}.")


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives `show(done, total)`: a bar on a terminal, and a line now and then elsewhere."""
    if _notes.is_terminal:
        columns = TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=_notes, refresh_per_second=2, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    last_line = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line > SECONDS_BETWEEN_PLAIN_LINES:
            last_line = time.monotonic()
            say(f"{label}: {done} of {total}")

    yield show
