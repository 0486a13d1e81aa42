"""The rules and the referee, in C."""

from arena_engine._native import Batch, Position, Rules, Seat, play, read_planes, write_mask, write_planes

__all__ = ["Batch", "Position", "Rules", "Seat", "play", "read_planes", "write_mask", "write_planes"]
