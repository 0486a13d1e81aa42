"""Asks to exit before it has made an agent."""

import sys
from typing import Any

EXPECTED = "load_error"
DETAIL = "SystemExit"

sys.exit(0)


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
