"""The rules and the searching opponents, in C."""

from arena_engine._native import Batch, Position, Rules, read_planes, write_mask, write_planes

__all__ = ["Batch", "Position", "Rules", "read_planes", "write_mask", "write_planes"]
