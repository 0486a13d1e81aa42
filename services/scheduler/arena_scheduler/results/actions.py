"""A game's actions as the database keeps them: about six bits each.

The first byte is the highest cell. It gives a base with a digit for each cell, and one for a lost turn.
The rest is a big-endian number in that base: a 1, which keeps any leading 0, and a digit for each action.
"""

from collections.abc import Sequence

from arena_client.play.games import LOST_TURN

# As a first byte, it means two bytes an action. The migration from 0.1.0 writes it for the largest board.
_WIDE = 0


def pack_actions(actions: Sequence[int]) -> bytes:
    highest = max(_WIDE + 1, max(actions, default=0))
    base, number = highest + 2, 1
    for action in actions:
        number = number * base + action % base
    return bytes([highest]) + number.to_bytes((number.bit_length() + 7) // 8)


def unpack_actions(packed: bytes) -> list[int]:
    base = 1 << 16 if packed[0] == _WIDE else packed[0] + 2
    number, lost_turn, actions = int.from_bytes(packed[1:]), LOST_TURN % base, []
    while number > 1:
        number, digit = divmod(number, base)
        actions.append(LOST_TURN if digit == lost_turn else digit)
    return actions[::-1]
