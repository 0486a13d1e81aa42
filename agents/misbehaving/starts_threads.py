"""Starts 100 threads that each sleep for a minute. It must be refused long before that."""

import threading
import time
from typing import Any

EXPECTED = "crash"
DETAIL = "start new thread|processes and threads"


class Agent:
    def prepare(self, env_info: Any) -> None:
        for _ in range(100):
            threading.Thread(target=time.sleep, args=(60,)).start()
        time.sleep(2)  # where the limit is only watched for

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
