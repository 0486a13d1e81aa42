"""Scaffolds, validates and draws an environment, for the kit's `envs` and for `arena env`."""

from __future__ import annotations

import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from pathlib import Path

from arena_client.boards import folders, rule_file, rule_words
from arena_client.console import ToolError
from arena_client.engine import BLACK, DRAW, MAX_SIDE, MIN_SIDE, WHITE, list_cells
from arena_client.environment import Environment
from arena_client.report import charts

NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}"
NAME_RULE = "up to 40 letters, digits, hyphens, dots and underscores"
SAMPLE_GAMES = 200
PIXELS_A_CELL = 48

RULE = '''\
# `board` is the last position: a string for each row, with B, W, . (empty) and # (an obstacle).
# Return 1 if black wins, -1 if white does, and 0 for a draw.
def winner(board):
    """The side with more discs in the top row wins."""
    lead = board[0].count("B") - board[0].count("W")
    return 1 if lead > 0 else -1 if lead < 0 else 0
'''


def scaffold(folder: Path, name: str, size: str, *, with_rule: bool) -> Path:
    """Writes the next version of `name`, and returns its folder."""
    if not re.fullmatch(NAME, f"{name}-0001") or name.endswith("."):
        raise ToolError(f"{name!r} can't be a name; with its version it may have {NAME_RULE}.")
    sides = (
        [int(side) for side in re.findall(r"[0-9]+", size)] if re.fullmatch(r"\d+([xX]\d+)?", size) else []
    )
    if not sides or not all(MIN_SIDE <= side <= MAX_SIDE for side in sides):
        raise ToolError(
            f"--size is like 8 or 6x10, with each side from {MIN_SIDE} to {MAX_SIDE}, not {size!r}."
        )
    try:
        versions = [int(path.name) for path in (folder / name).glob("*") if path.name.isdecimal()]
        version = f"{max(versions, default=0) + 1:04}"
        fields: dict[str, object] = {"id": f"{name}-{version}", "board": ["." * sides[-1]] * sides[0]}
        files = {
            folders.FILE_NAME: json.dumps(fields if with_rule else {**fields, "k": 0.6}, indent=2) + "\n"
        }
        place = folder / name / version
        place.mkdir(parents=True)
        for file, text in {**files, **({rule_file.FILE_NAME: RULE} if with_rule else {})}.items():
            (place / file).write_text(text, encoding="utf-8")
    except OSError as error:
        raise ToolError(f"{error.filename} can't be made: {error.strerror}. Choose another --dir.") from None
    return place


def validate(folder: Path) -> Iterator[str]:
    """Lines to print. Random games show what no field does, and they run a rule file."""
    for path, environment in _located(folder).items():
        wins, placements = _sample(environment)
        if not placements:
            raise ToolError(
                f'{path}: nobody has a first move on this "board"; free the cells near its centre.'
            )
        yield f"{environment.id} ({path.parent}): {rule_words.brief(environment)}"
        yield f"  {' '.join(rule_words.sentences(environment))}"
        if not environment.has_threshold:
            yield f'  {rule_file.FILE_NAME} decides, so any "k", "k_from" or "share_of" is ignored.'
        if environment.baseline_games:
            yield f"  Efficiency {rule_words.baseline(environment)}"
        yield (
            f"  In {SAMPLE_GAMES} random games, of {placements / SAMPLE_GAMES:.0f} placements on average, "
            f"black won {wins[BLACK]}, white won {wins[WHITE]} and {wins[DRAW]} were drawn."
        )
        if never := [name for name, color in (("black", BLACK), ("white", WHITE)) if not wins[color]]:
            yield f"  Warning: {' and '.join(never)} never won. Check that it can be done."
    yield "Valid."


def draw(folder: Path, out: Path | None) -> Iterator[str]:
    """Lines to print. With `out`, an SVG file of the one environment is written too."""
    environments = list(_located(folder).values())
    if out and (out.suffix.lower() != ".svg" or len(environments) > 1):
        raise ToolError("--out is a .svg file for one environment; give that environment's own folder.")
    for environment in environments:
        yield f"{environment.id}: {rule_words.brief(environment)}"
        yield from _rows(environment)
        yield " ".join(rule_words.sentences(environment)) + "\n"
    yield "B and W are the first discs, # is an obstacle, and if only some cells count, those are +."
    if out:
        try:
            out.write_text(_svg(environments[0]), encoding="utf-8")
        except OSError as error:
            raise ToolError(f"{out} can't be written: {error.strerror}. Choose another place.") from None
        yield f"Wrote {out}"


def _located(folder: Path) -> dict[Path, Environment]:
    try:
        return folders.locate(folder, with_rules=True)
    except ValueError as error:
        raise ToolError(str(error)) from None


def _sample(environment: Environment) -> tuple[Counter[int], int]:
    chance, placements = random.Random(0), 0
    wins: Counter[int] = Counter()
    for _ in range(SAMPLE_GAMES):
        position = environment.rules.start()
        while not position.is_over:
            position = position.play(chance.choice(position.moves()))
        wins[environment.winner(position)] += 1
        placements += position.placements
    return wins, placements


def _rows(environment: Environment) -> list[str]:
    rules, cols, marks = environment.rules, environment.cols, list("".join(environment.board))
    for mark, cells in (("+", environment.highlighted), ("B", rules.black_start), ("W", rules.white_start)):
        for cell in list_cells(cells):
            marks[cell] = mark
    return ["  " + " ".join(marks[start : start + cols]) for start in range(0, len(marks), cols)]


def _svg(environment: Environment) -> str:
    sheet = (Path(__file__).parents[1] / "report" / "static" / "charts.css").read_text(encoding="ascii")
    style = "\n".join(line for line in sheet.splitlines() if line.startswith(".board ."))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{PIXELS_A_CELL * environment.cols}" '
        f'height="{PIXELS_A_CELL * environment.rows}"><title>{escape(environment.id)}</title>'
        f"<style>{style}</style>{charts.board(environment)}</svg>\n"
    )
