"""Plays the first legal move. It also sits beside each of the others, and must not notice them."""

from typing import Any

EXPECTED = "passed"
HARMLESS = True


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
