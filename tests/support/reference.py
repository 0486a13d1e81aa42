"""The games and boards in tests/reference, and boards of the tests' own."""

import json
from pathlib import Path

from arena_client.environment import Environment

FOLDER = Path(__file__).parents[1] / "reference"
LAYOUTS = json.loads((FOLDER / "layouts.json").read_text())
GAMES = [json.loads(line) for line in (FOLDER / "games.jsonl").read_text().splitlines()]


def board(rows, cols, obstacles=()):
    marks = "".join("#" if cell in obstacles else "." for cell in range(rows * cols))
    return tuple(marks[start : start + cols] for start in range(0, rows * cols, cols))


def environment_of(game):
    cells = board(game["rows"], game["cols"], game["obstacles"])
    return Environment("reference", cells, game["k"], game["turn_limit"], turn_rule=game["turn_rule"])
