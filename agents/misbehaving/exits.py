"""Ends its process in the middle of a move."""

import os
from typing import Any

EXPECTED = "crash"
DETAIL = "status 7;"


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        os._exit(7)
