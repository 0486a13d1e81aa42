"""Packed actions come back as they were."""

import random

import pytest

from arena_client.engine import MAX_SIDE
from arena_client.play.games import LOST_TURN
from arena_scheduler.results.actions import pack_actions, unpack_actions

CELLS = MAX_SIDE * MAX_SIDE


@pytest.mark.parametrize(
    "actions",
    [[], [0], [1], [0, 0, 1], [LOST_TURN], [LOST_TURN, 0, LOST_TURN], [CELLS - 1, LOST_TURN, CELLS - 2]],
)
def test_the_ends_of_the_range(actions):
    assert unpack_actions(pack_actions(actions)) == actions


def test_a_full_game_with_lost_turns_on_a_board_of_any_size():
    chance = random.Random(0)
    for cells in range(16, CELLS + 1):
        actions = chance.sample([*range(cells), *[LOST_TURN] * 5], cells + 5)
        assert unpack_actions(pack_actions(actions)) == actions


def test_what_is_stored_stays_readable():
    """Base 65 for the first: 1, 19, 64 and 63 are its digits. The others are the migration's."""
    assert pack_actions([19, LOST_TURN, 63]) == bytes([63]) + (65**3 + 19 * 65**2 + 64 * 65 + 63).to_bytes(3)
    assert unpack_actions(bytes.fromhex("fe 01 00 ff fe")) == [0, LOST_TURN, 254]
    assert unpack_actions(bytes.fromhex("00 01 0000 ffff 00ff")) == [0, LOST_TURN, 255]


def test_a_game_on_8x8_takes_six_bits_a_move():
    assert len(pack_actions(range(4, 64))) <= 60 * 6 / 8 + 2
