"""Touches four times as much memory as it may."""

import time
from typing import Any

EXPECTED = "out_of_memory"
LIMITS = {"memory_mib": 128}


class Agent:
    def prepare(self, env_info: Any) -> None:
        self.hoard = [b"x" * 2**20 for _ in range(512)]
        time.sleep(2)  # where the limit is only watched for

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
