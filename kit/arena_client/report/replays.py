"""Which games to show, and the markup and frames that static/replay.js plays."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from arena_client.boards.rule_words import PIECES
from arena_client.engine import BLACK, DRAW, Position, list_cells, winner
from arena_client.environment import Environment
from arena_client.play.games import ILLEGAL_MOVES, LOST_TURN, OUT_OF_TIME, PLAYED_OUT, Game
from arena_client.play.random_mover import agent_color
from arena_client.report import charts

WIN_SCORED_AS_DRAW = "Scored as a draw, since the winner moved illegally."
_RESULTS = {1: "win", 0: "draw", -1: "loss"}


class Replay(NamedTuple):
    """`color` is the agent's. Replays of one `group` are listed together."""

    group: str
    number: int
    game: Game
    color: int


class Name(NamedTuple):
    """What a side is called: beside its count, at the start of a sentence, and within one."""

    label: str
    opening: str
    within: str

    @classmethod
    def of_role(cls, role: str) -> Name:
        return cls(role.capitalize(), f"The {role}", f"the {role}")

    @classmethod
    def of_handle(cls, handle: str) -> Name:
        return cls(handle, handle, handle)


class Sides(NamedTuple):
    """`agent` is the side that has a replay's `color`, and whose share is plotted."""

    agent: Name
    opponent: Name


UNNAMED = Sides(Name.of_role("agent"), Name.of_role("opponent"))


def choose(group: str, games: Sequence[Game], numbers: Iterable[int]) -> list[Replay]:
    """The first win, draw, loss, forfeit and game with a lost turn among `numbers`, in playing order."""
    firsts: dict[str, int] = {}
    for number in numbers:
        game, color = games[number], agent_color(number)
        firsts.setdefault(_mishap(game, color) or _RESULTS[game.winner * color], number)
    return [Replay(group, number, games[number], agent_color(number)) for number in sorted(firsts.values())]


def early_and_late(group: str, games: Sequence[Game]) -> list[Replay]:
    numbers, half = range(len(games)), len(games) // 2
    return choose(group, games, numbers[:half]) + choose(group, games, reversed(numbers[half:]))


def turns(environment: Environment, game: Game) -> list[list[int]]:
    """For each turn: the side, its cell or LOST_TURN, then the cells that it flipped."""
    rules, played = environment.rules, []
    position = rules.start()
    for action in game.actions:
        lost = action == LOST_TURN
        flips = 0 if lost else rules.flips(position.mover, position.other, action)
        played.append([position.player, action, *list_cells(flips)])
        position = position.lose_turn() if lost else position.play(action)
    return played


def verdict(environment: Environment, game: Game, color: int, sides: Sides = UNNAMED) -> str:
    names = {color: sides.agent, -color: sides.opponent}
    if game.ending != PLAYED_OUT:
        cause = {ILLEGAL_MOVES: "made too many illegal moves", OUT_OF_TIME: "ran out of time"}[game.ending]
        if game.winner == DRAW:
            return f"One side {cause}, and the other had moved illegally: scored as a draw."
        return f"{names[-game.winner].opening} {cause} and forfeits."
    if game.winner != DRAW:
        return f"{sides.agent.opening} {'wins' if game.winner == color else 'loses'}."
    if not environment.has_threshold:
        return WIN_SCORED_AS_DRAW if environment.winner(last_position(environment, game)) else "A draw."
    black, white = game.black_discs, game.white_discs
    if environment.share_of != "discs":
        black, white = last_position(environment, game).judged_counts()
    if winner(black, white, environment.k, environment.k_from) != DRAW:
        return WIN_SCORED_AS_DRAW
    return (
        "A draw: the counts are equal."
        if black == white
        else "A draw: neither side ends in the winning band."
    )


def last_position(environment: Environment, game: Game) -> Position:
    position = environment.rules.start()
    for action in game.actions:
        position = position.lose_turn() if action == LOST_TURN else position.play(action)
    return position


def player(
    environment: Environment, replays: Sequence[Replay], sides: Sides = UNNAMED, *, menu: bool = True
) -> str:
    """`replays` must not be empty. The last is shown first, and without the `menu` it is the only one."""
    data = {
        "cols": environment.cols,
        "black": list_cells(environment.rules.black_start),
        "white": list_cells(environment.rules.white_start),
        "judged": None if environment.share_of == "discs" else list_cells(environment.rules.judged),
        "agent": sides.agent._asdict(),
        "opponent": sides.opponent._asdict(),
        "games": [
            {
                "color": color,
                "turns": turns(environment, game),
                "verdict": verdict(environment, game, color, sides),
            }
            for _, _, game, color in replays
        ],
    }
    # No entity is decoded inside a script, so "<" needs JSON's own escape.
    frames = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    choice = f'<label class="choice">Game <select>{_options(replays)}</select></label>' if menu else ""
    share = (
        "disc share" if environment.share_of == "discs" else f"share of the {PIECES[environment.share_of]}"
    )
    band = " Ending in the band wins." if environment.has_threshold else ""
    return f"""<div class="replay">
{choice}
<div class="stage">{charts.board(environment)}</div>
<div class="controls">
<input type="range" min="0" value="0" aria-label="Turn">
<button type="button" name="start">Start</button><button type="button" name="back">Back</button>
<button type="button" name="play">Play</button>
<button type="button" name="next">Next</button><button type="button" name="end">End</button>
</div>
<div class="story">
<p class="score"><span class="side black"></span><span class="side white"></span></p>
<p class="status" role="status"></p>
<figure><figcaption>{escape(sides.agent.opening)}'s {share}.{band}</figcaption>
{charts.share_chart(environment, sides.agent.opening)}</figure>
</div>
<script type="application/json">{frames}</script>
</div>"""


def _mishap(game: Game, color: int) -> str:
    if game.ending != PLAYED_OUT:
        return "by forfeit"
    return "with a lost turn" if game.illegal_moves_of(color) else ""


def _options(replays: Sequence[Replay]) -> str:
    groups: dict[str, list[str]] = {}
    for number, (group, game_number, game, color) in enumerate(replays):
        side = "black" if color == BLACK else "white"
        result = f"{_RESULTS[game.winner * color].title()} {_mishap(game, color)}".rstrip()
        text = f"{result}, {group} (game {game_number + 1:,}, {side})"
        selected = " selected" if number == len(replays) - 1 else ""
        groups.setdefault(group, []).append(f'<option value="{number}"{selected}>{escape(text)}</option>')
    return "<hr>".join("".join(options) for options in groups.values())
