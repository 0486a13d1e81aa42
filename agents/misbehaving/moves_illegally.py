"""Asks for a cell that is far off the board."""

from typing import Any

EXPECTED = "illegal_moves"


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        return 10**30
