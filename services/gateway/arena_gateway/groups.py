"""Every drawn environment is unique, so results are read by kind of condition and by size of board."""

from collections.abc import Mapping

from arena_client.environment import Environment
from arena_client.presets import CONDITIONS, condition_of
from arena_gateway.backend import Backend

__all__ = ["CONDITION_NAMES", "SIZES", "condition_of", "public_environments", "size_of"]

CONDITION_NAMES = [condition.name for condition in CONDITIONS]
# The most cells in each. These cut the drawn boards about into thirds.
SIZES = {"small": 64, "medium": 90, "large": None}


async def public_environments(backend: Backend) -> Mapping[str, Environment]:
    return {each.id: each for tier in (await backend.public_tiers()).values() for each in tier}


def size_of(environment: Environment) -> str:
    return next(name for name, most in SIZES.items() if most is None or environment.cells <= most)
