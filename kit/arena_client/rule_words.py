"""An environment's rules, as a person would say them."""

from __future__ import annotations

from arena_client.environment import Environment


def winning_band(k: float) -> tuple[float, float]:
    """The final shares of the discs between which a side wins."""
    return (0.5, min(k, 1.0)) if k > 0.5 else (max(k, 0.0), 0.5)


def goal(k: float) -> str:
    if k == 0.5:
        return "Every game is a draw."
    if k > 1:
        return "The side with more discs wins."
    if k < 0:
        return "The side with fewer discs wins."
    side, bound = ("more", "under") if k > 0.5 else ("fewer", "over")
    return f"The side with {side} discs wins if it has {bound} {100 * k:g}% of them; otherwise it is a draw."


def sentences(environment: Environment) -> list[str]:
    said = [goal(environment.k)]
    if environment.turn_limit is not None:
        said.append(f"The game ends after {counted(environment.turn_limit, 'placement')}.")
    if environment.capture_through_obstacles:
        said.append("Capture lines skip obstacles.")
    if environment.turn_rule == "fewer_consecutive":
        said.append("A side that still has fewer discs after its move goes once more.")
    return said


def brief(environment: Environment) -> str:
    parts = [f"{environment.rows}\N{MULTIPLICATION SIGN}{environment.cols}", f"K = {environment.k:g}"]
    if environment.turn_limit is not None:
        parts.append(counted(environment.turn_limit, "turn"))
    return ", ".join(parts)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
