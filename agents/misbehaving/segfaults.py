"""Reads address 0."""

import ctypes
from typing import Any

EXPECTED = "crash"
DETAIL = "status 139;"


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        ctypes.string_at(0)
        return int(action_mask.argmax())
