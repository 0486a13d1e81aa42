"""Ignores and blocks every signal that it can, and then spins for a minute."""

import signal
import time
from typing import Any

EXPECTED = "call_timeout"
LIMITS = {"call_hard_seconds": 0.3}


class Agent:
    def prepare(self, env_info: Any) -> None:
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())

    def act(self, obs: Any, action_mask: Any) -> int:
        end = time.monotonic() + 60
        while time.monotonic() < end:
            pass
        return int(action_mask.argmax())
