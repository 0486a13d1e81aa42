"""Forks 100 children that each sleep for a minute. It must be refused long before that."""

import os
import time
from typing import Any

EXPECTED = "crash"
DETAIL = "BlockingIOError|processes and threads"


class Agent:
    def prepare(self, env_info: Any) -> None:
        for _ in range(100):
            if os.fork() == 0:
                time.sleep(60)
                os._exit(0)
        time.sleep(2)  # where the limit is only watched for

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
