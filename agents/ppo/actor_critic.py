"""The network: two tanh layers that feed a policy head and a value head, with its gradients by hand."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

HIDDEN_UNITS = 64
HIDDEN_GAIN = 2**0.5
POLICY_GAIN = 0.01  # small, so that the first policy is close to uniform
VALUE_GAIN = 1.0


class Layer:
    def __init__(self, inputs: int, outputs: int, gain: float, rng: np.random.Generator) -> None:
        self.weights: Floats = (gain * orthogonal(inputs, outputs, rng)).astype(np.float32, order="C")
        self.biases: Floats = np.zeros(outputs, np.float32)

    def __call__(self, inputs: Floats) -> Floats:
        return inputs @ self.weights + self.biases


class Forward(NamedTuple):
    """Every layer's output, for one board or for a row of each of many."""

    boards: Floats
    first: Floats
    second: Floats
    logits: Floats
    values: Floats


class ActorCritic:
    def __init__(self, inputs: int, actions: int, rng: np.random.Generator) -> None:
        self.first = Layer(inputs, HIDDEN_UNITS, HIDDEN_GAIN, rng)
        self.second = Layer(HIDDEN_UNITS, HIDDEN_UNITS, HIDDEN_GAIN, rng)
        self.policy = Layer(HIDDEN_UNITS, actions, POLICY_GAIN, rng)
        self.value = Layer(HIDDEN_UNITS, 1, VALUE_GAIN, rng)
        self.layers = [self.first, self.second, self.policy, self.value]

    @property
    def parameters(self) -> list[Floats]:
        return [array for layer in self.layers for array in (layer.weights, layer.biases)]

    def forward(self, boards: Floats) -> Forward:
        first = np.tanh(self.first(boards))
        second = np.tanh(self.second(first))
        return Forward(boards, first, second, self.policy(second), self.value(second)[..., 0])

    def backward(self, forward: Forward, d_logits: Floats, d_values: Floats) -> list[Floats]:
        """A loss's gradient for each of `parameters`, given its gradient for the two heads' outputs."""
        d_values = d_values[:, None]
        d_heads = d_logits @ self.policy.weights.T + d_values * self.value.weights.T
        d_second = d_heads * (1 - forward.second**2)
        d_first = d_second @ self.second.weights.T * (1 - forward.first**2)
        inputs = (forward.boards, forward.first, forward.second, forward.second)
        gradients = []
        for layer_input, d_output in zip(inputs, (d_first, d_second, d_logits, d_values)):
            gradients += [layer_input.T @ d_output, d_output.sum(axis=0)]
        return gradients


def orthogonal(rows: int, cols: int, rng: np.random.Generator) -> Floats:
    """A random matrix whose rows or columns, whichever are fewer, are orthonormal."""
    q, r = np.linalg.qr(rng.standard_normal((max(rows, cols), min(rows, cols))))
    matrix: Floats = q * np.sign(np.diag(r))
    return matrix if rows >= cols else matrix.T
