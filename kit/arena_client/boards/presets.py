"""The practice tier: the 56 environments of Yoo, Kim and Kim, The Expanded Othello AI Arena (TMLR, 2026)."""

from __future__ import annotations

from typing import NamedTuple

from arena_client.environment import Environment


class Condition(NamedTuple):
    name: str
    k: float
    turn_limit: int | None = None


CONDITIONS = (
    Condition("Majority", 1.01),
    Condition("Minority", -0.01),
    Condition("Majority<80%", 0.8),
    Condition("Majority<60%", 0.6),
    Condition("Minority>40%", 0.4),
    Condition("Minority>20%", 0.2),
    Condition("Majority, 10 turns", 1.01, 10),
    Condition("Minority, 10 turns", -0.01, 10),
)

LAYOUTS = {
    "Standard 8x8": (
        "........",
        "........",
        "........",
        "........",
        "........",
        "........",
        "........",
        "........",
    ),
    "No Corners": (
        "#......#",
        "........",
        "........",
        "........",
        "........",
        "........",
        "........",
        "#......#",
    ),
    "Partial C-Squares": (
        ".#......",
        ".......#",
        "........",
        "........",
        "........",
        "........",
        "#.......",
        "......#.",
    ),
    "X-Squares": (
        "........",
        ".#....#.",
        "........",
        "........",
        "........",
        "........",
        ".#....#.",
        "........",
    ),
    "Random Board 1": (
        ".#......#.",
        "..#....#..",
        "..######..",
        "..........",
        "..........",
        "#........#",
        "#........#",
        "..........",
        "..........",
        "..######..",
        "..#....#..",
        ".#......#.",
    ),
    "Random Board 2": ("........", "..#..#..", ".#....#.", ".#....#.", "..#..#..", "........"),
    "Random Board 3": (
        "#.#....#.#",
        "..........",
        ".#.#..#.#.",
        "..........",
        "#........#",
        "#........#",
        "..........",
        ".#.#..#.#.",
        "..........",
        "#.#....#.#",
    ),
}

PRESETS = tuple(
    Environment(f"preset-{len(LAYOUTS) * kind + layout}", board, condition.k, condition.turn_limit)
    for kind, condition in enumerate(CONDITIONS)
    for layout, board in enumerate(LAYOUTS.values())
)


def preset(number: int) -> Environment:
    """Preset `7 * condition + layout`."""
    if not 0 <= number < len(PRESETS):
        raise ValueError(f"There is no preset {number}; they run from 0 to {len(PRESETS) - 1}.")
    return PRESETS[number]


def condition_of(environment: Environment) -> str:
    """The name of the paper's condition that the environment was drawn around."""
    if environment.share_of != "discs":  # like none of them
        return environment.share_of.capitalize()
    short = environment.turn_limit is not None
    if environment.k_from != 0.5 or (short and 0 < environment.k < 1):
        return "All discs"
    alike = [condition for condition in CONDITIONS if (condition.turn_limit is not None) == short]
    return min(alike, key=lambda condition: abs(condition.k - environment.k)).name
