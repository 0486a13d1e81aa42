"""An environment's rules, as a person would say them."""

from __future__ import annotations

from arena_client.boards.rule_file import RuledEnvironment
from arena_client.environment import Environment

PIECES = {
    "discs": "discs",
    "corners": "corner discs",
    "edges": "edge discs",
    "interior": "discs inside the edges",
    "centre": "discs in the centre",
    **{half: f"discs in the {half} half" for half in ("top", "bottom", "left", "right")},
    **{shade: f"discs on the {shade} squares" for shade in ("light", "dark")},
}


def winning_band(environment: Environment) -> tuple[float, float]:
    """The final shares of the discs between which a side wins."""
    low, high = sorted((environment.k_from, environment.k))
    return max(low, 0.0), min(high, 1.0)


def goal(k: float, pieces: str = "discs", k_from: float = 0.5) -> str:
    if k == 0.5:
        return "Every game is a draw."
    side, near, far = ("more", "over", "under") if k > 0.5 else ("fewer", "under", "over")
    bounds = [f"{near} {100 * k_from:g}%"] if k_from != 0.5 else []
    bounds += [f"{far} {100 * k:g}%"] if 0 <= k <= 1 else []
    condition = f" if it has {' and '.join(bounds)} of them; otherwise it is a draw" if bounds else ""
    return f"The side with {side} {pieces} wins{condition}."


def threshold(environment: Environment) -> str:
    """K, or the band where that does not start at a half."""
    if environment.k_from == 0.5:
        return f"K = {environment.k:g}"
    low, high = winning_band(environment)
    return f"{100 * low:g} to {100 * high:g}%"


def sentences(environment: Environment) -> list[str]:
    if isinstance(environment, RuledEnvironment):
        said = [environment.description]
    else:
        said = [goal(environment.k, PIECES[environment.share_of], environment.k_from)]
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
        parts.append(threshold(environment) + where)
    if environment.turn_limit is not None:
        parts.append(counted(environment.turn_limit, "turn"))
    return ", ".join(parts)


def baseline(environment: Environment) -> str:
    games, rate = environment.baseline_games or 0, environment.target_win_rate or 0
    return f"100 is for winning {100 * rate:g}% after {counted(games, 'game')}."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
