"""An environment's rules, as a person would say them."""

from __future__ import annotations

from arena_client.boards.rule_file import RuledEnvironment
from arena_client.environment import Environment

PIECES = {"discs": "discs", "corners": "corner discs", "edges": "edge discs"}


def winning_band(k: float) -> tuple[float, float]:
    """The final shares of the discs between which a side wins."""
    return (0.5, min(k, 1.0)) if k > 0.5 else (max(k, 0.0), 0.5)


def goal(k: float, pieces: str = "discs") -> str:
    if k == 0.5:
        return "Every game is a draw."
    if k > 1:
        return f"The side with more {pieces} wins."
    if k < 0:
        return f"The side with fewer {pieces} wins."
    side, bound = ("more", "under") if k > 0.5 else ("fewer", "over")
    return (
        f"The side with {side} {pieces} wins if it has {bound} {100 * k:g}% of them; otherwise it is a draw."
    )


def sentences(environment: Environment) -> list[str]:
    if isinstance(environment, RuledEnvironment):
        said = [environment.description]
    else:
        said = [goal(environment.k, PIECES[environment.share_of])]
    if environment.turn_limit is not None:
        said.append(f"The game ends after {counted(environment.turn_limit, 'placement')}.")
    if environment.capture_through_obstacles:
        said.append("Capture lines skip obstacles.")
    if environment.turn_rule == "fewer_consecutive":
        said.append("A side that still has fewer discs after its move goes once more.")
    return said


def brief(environment: Environment) -> str:
    parts = [f"{environment.rows}\N{MULTIPLICATION SIGN}{environment.cols}"]
    if environment.has_threshold:
        where = "" if environment.share_of == "discs" else f" on {environment.share_of}"
        parts.append(f"K = {environment.k:g}{where}")
    if environment.turn_limit is not None:
        parts.append(counted(environment.turn_limit, "turn"))
    return ", ".join(parts)


def baseline(environment: Environment) -> str:
    games, rate = environment.baseline_games or 0, environment.target_win_rate or 0
    return f"100 is for winning {100 * rate:g}% after {counted(games, 'game')}."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
