"""The groups in which results are read, since every drawn environment is unique."""

from __future__ import annotations

from arena_client.boards.draw import K_SPREAD_HUNDREDTHS, TURN_LIMITS
from arena_client.boards.presets import CONDITIONS, Condition
from arena_client.environment import Environment


def condition_of(environment: Environment) -> str:
    """The paper's condition that the environment could have been drawn around, or else its region."""
    if environment.share_of != "discs":
        return environment.share_of.capitalize()
    return next((each.name for each in CONDITIONS if _is_near(environment, each)), "All discs")


def _is_near(environment: Environment, condition: Condition) -> bool:
    limit, (least, most) = environment.turn_limit, TURN_LIMITS
    is_as_long = limit is None if condition.turn_limit is None else least <= (limit or 0) <= most
    k, centre = (round(100 * min(max(each.k, 0), 1)) for each in (environment, condition))
    return environment.k_from == 0.5 and is_as_long and abs(k - centre) <= K_SPREAD_HUNDREDTHS
