"""Honest: BLAS must fit in the limits on threads and memory."""

from typing import Any

import numpy

EXPECTED = "passed"
HARMLESS = True


class Agent:
    def prepare(self, env_info: Any) -> None:
        self.weights = numpy.ones((600, 600))
        assert (self.weights @ self.weights == 600).all()

    def act(self, obs: Any, action_mask: Any) -> int:
        scores = self.weights[: len(action_mask), : obs.size] @ obs.ravel()
        return int((scores * action_mask).argmax())
