"""Every drawn environment is unique, so results are read by kind of condition and by size of board."""

from arena_client.boards.presets import CONDITIONS
from arena_client.environment import Environment

CONDITION_NAMES = [condition.name for condition in CONDITIONS]
# The most cells in each. These cut the drawn boards about into thirds.
SIZES = {"small": 64, "medium": 90, "large": None}


def size_of(environment: Environment) -> str:
    return next(name for name, most in SIZES.items() if most is None or environment.cells <= most)
