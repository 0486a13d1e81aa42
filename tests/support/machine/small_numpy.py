"""Stands in for numpy in a sandbox: what the agent host calls, and the IDIOMS of quick_sandboxes.py."""

from functools import partial
from types import SimpleNamespace

int8 = float32 = None
dtype = type
random = SimpleNamespace(seed=lambda _: None)


class Mask(bytes):
    size = property(len)

    def argmax(self):
        return self.index(1)

    def nonzero(self):
        return ([cell for cell, flag in enumerate(self) if flag],)

    def sum(self):
        return self.count(1)


class Observation(bytes):
    def __getitem__(self, planes):
        return Mask(bytes(self)[: len(self) // 3 * planes.stop])


class frombuffer:  # noqa: N801
    def __init__(self, cells, _=None):
        self._cells = cells
        self.copy = partial(Mask, cells)

    def __getitem__(self, part):
        return frombuffer(self._cells[part])

    def reshape(self, *_):
        return self

    def astype(self, _):
        return Observation(self._cells)
