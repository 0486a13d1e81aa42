"""The rules and the referee, in C."""

from arena_engine._native import Position, Rules, Seat, play

__all__ = ["Position", "Rules", "Seat", "play"]
