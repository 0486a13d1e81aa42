"""The hand-written frames of both referees and the host, against the generated classes."""

import struct
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena_client.boards.presets import preset
from arena_client.environment import Environment
from arena_client.play import agent_host, wire
from arena_proto.v1.wire_pb2 import EnvInfo, Freeze, Outcome, Reply, Request
from tests.support.play import scripted_host
from tests.support.play.hosts import framed
from tests.support.play.referees import SMALL, breakdown_of
from tests.support.play.slow_rules import SlowGame, winner
from tests.support.reference import board

repeatable = settings(derandomize=True, database=None, deadline=None)
ONE_MOVE = replace(SMALL, turn_limit=1)


def reply(sequence, action=-1, status=Reply.OK, detail=b""):
    return framed(Reply(sequence=sequence, action=action, status=status, detail=detail))


def with_tail(frame, tail):
    return struct.pack("<I", len(frame) - 4 + len(tail)) + frame[4:] + tail


def with_byte(frame, at, value):
    return frame[:at] + bytes([value]) + frame[at + 1 :]


def scripted(table, replies, environment=ONE_MOVE, **limits):
    """A seat whose host gives these replies, each a frame or its pieces, and exits at the next call."""
    folder = table.new_folder()
    script = [[answer] if isinstance(answer, bytes) else answer for answer in [reply(0), *replies]]
    (folder / "script").write_text("".join(" ".join(map(bytes.hex, pieces)) + "\n" for pieces in script))
    command = [sys.executable, "-S", scripted_host.__file__, folder]
    seat = table.launch(command, folder, environment, **limits)
    seat.heard = (folder / "heard").read_bytes
    return seat


def planes(game):
    cells, moves = list(game.grid.values()), game.moves()
    flags = [content == wanted for wanted in (game.player, -game.player, "#") for content in cells]
    return bytes(flags + [cell in moves for cell in range(len(cells))])


@pytest.mark.parametrize(
    ("environment", "budget"),
    [
        (Environment("one-byte lengths", board(4, 4), -0.01), 1),
        (Environment("a length of 128", board(4, 8, {0}), 1.01), 128),
        (preset(46), 2000),
        (Environment("largest", board(16, 16, {*range(80), *range(192, 256)}), 0.6, 9), 1_000_000),
    ],
    ids=lambda value: getattr(value, "id", value),
)
def test_a_referee_writes_and_reads_what_the_generated_classes_do(table, environment, budget):
    obstacles = bytes(cell for cell, mark in enumerate("".join(environment.board)) if mark == "#")
    sides = {"rows": environment.rows, "cols": environment.cols}
    calls = [({"prepare": EnvInfo(**sides, interaction_budget=budget, obstacles=obstacles)}, -1)]
    for games_used, my_color, choice in ((1, 1, 0), (2, -1, -1)):
        game = SlowGame(environment)
        while moves := game.moves():
            calls.append(({"act": planes(game)}, moves[choice]))
            game.play(moves[choice])
        black, white = game.counts()
        result = {"winner": winner(black, white, environment.k), "black_discs": black, "white_discs": white}
        outcome = Outcome(**result, my_color=my_color, games_used=games_used, budget=budget)
        calls.append(({"observe_outcome": outcome}, -1))
    calls.append(({"freeze": Freeze()}, -1))

    replies = [reply(number, action) for number, (_, action) in enumerate(calls, start=1)]
    seat = scripted(table, replies, environment, budget=budget)
    seat.prepare()
    seat.self_play(2)
    seat.freeze()
    requests = [Request(sequence=number, **call) for number, (call, _) in enumerate(calls, start=1)]
    assert seat.heard() == b"".join(map(framed, requests))
    assert seat.usage.illegal_moves == 0


@pytest.mark.parametrize("detail", [b"", b"x", b"x" * 127, b"x" * 128, b"x" * 1000, b"\xff\0\xc3"], ids=len)
def test_a_referee_reads_a_detail_of_any_allowed_size(table, detail):
    breakdown = breakdown_of(scripted(table, [reply(1, status=Reply.RAISED, detail=detail)]).prepare)
    assert (breakdown.kind, breakdown.detail) == ("raised", detail.decode("utf-8", "replace"))


def test_a_reply_may_arrive_a_byte_at_a_time(table):
    frame = reply(1, status=Reply.LOAD_FAILED, detail=b"in pieces")
    breakdown = breakdown_of(scripted(table, [[bytes([byte]) for byte in frame]]).prepare)
    assert (breakdown.kind, breakdown.detail) == ("load_failed", "in pieces")


SOUND = reply(2, 9)
GARBAGE = {
    "an old sequence": reply(1, 9),
    "a later sequence": reply(3, 9),
    "a sequence wrong in its top byte": reply(2 + 2**24, 9),
    "text": b"hello, referee\n",
    "the largest length": b"\xff\xff\xff\xff",
    "a length one too large": struct.pack("<I", 2045),
    "a length of nothing": bytes(4),
    "a length one too small": struct.pack("<I", 11) + SOUND[4:-1],
    "an extra byte": SOUND + b"\0",
    "two replies": SOUND + reply(3),
    "a flood": SOUND * 250,
    "a bad sequence tag": with_byte(SOUND, 4, 0x08),
    "a bad action tag": with_byte(SOUND, 9, 0x10),
    "a bad status tag": with_byte(SOUND, 14, 0x20),
    "an unknown status": with_byte(SOUND, 15, 4),
    "a status with its top bit set": with_byte(SOUND, 15, 0x80),
    "a load failure after loading": reply(2, status=Reply.LOAD_FAILED),
    "a bad detail tag": with_tail(SOUND, b"\x2a\x01x"),
    "a detail tag alone": with_tail(SOUND, b"\x22"),
    "an empty detail": with_tail(SOUND, b"\x22\x00"),
    "half a detail length": with_tail(SOUND, b"\x22\x81"),
    "a padded detail length": with_tail(SOUND, b"\x22\x81\x00x"),
    "a padded empty detail": with_tail(SOUND, b"\x22\x80\x00"),
    "a detail shorter than it says": with_tail(SOUND, b"\x22\xff\x7fx"),
    "a detail longer than it says": with_tail(SOUND, b"\x22\x01xx"),
    "a detail too long": reply(2, status=Reply.RAISED, detail=b"x" * 1001),
}


def test_the_frame_that_the_garbage_is_made_from_is_sound(table):
    seat = scripted(table, [reply(1), SOUND])
    seat.prepare()
    assert table.play(seat, b"seed").actions == (9,)


@pytest.mark.parametrize("name", GARBAGE)
def test_garbage_in_place_of_a_move(table, name):
    seat = scripted(table, [reply(1), GARBAGE[name]])
    seat.prepare()
    assert breakdown_of(table.play, seat, b"seed").kind == "garbage"
    assert seat.usage.moves == 0


def test_only_act_can_fail_to_return_an_integer(table):
    assert breakdown_of(scripted(table, [reply(1, status=Reply.NOT_AN_INTEGER)]).prepare).kind == "garbage"


def test_half_a_reply_times_out(table):
    assert breakdown_of(scripted(table, [reply(1)[:9]], start_seconds=0.05).prepare).kind == "timeout"


@pytest.mark.parametrize("status", Reply.Status.values())
@pytest.mark.parametrize(
    ("sequence", "detail"),
    [(0, ""), (1, "\0"), (255, "x" * 127), (256, "é" * 64), (2**31, "€\n" * 60), (2**32 - 1, "😀" * 250)],
    ids=["empty", "one byte", "127 bytes", "128 bytes", "240 bytes", "1000 bytes"],
)
def test_the_host_encodes_replies_as_the_generated_class_does(sequence, status, detail):
    frame = agent_host.encode_reply(sequence, status, detail)
    assert frame == reply(sequence, -1, status, detail.encode())
    assert wire.is_whole_reply(frame)
    assert wire.decode_reply(frame, sequence) == (-1, status, detail)


@repeatable
@given(st.integers(4, 16), st.integers(4, 16), st.integers(1, 1_000_000), st.integers(0, 256))
def test_the_host_decodes_the_generated_env_info(rows, cols, budget, count):
    obstacles = bytes(range(rows * cols))[::-1][:count]
    info = EnvInfo(rows=rows, cols=cols, interaction_budget=budget, obstacles=obstacles)
    decoded = agent_host.decode_env_info(framed(Request(sequence=1, prepare=info))[agent_host.REQUEST.size :])
    assert (decoded.rows, decoded.cols, decoded.interaction_budget) == (rows, cols, budget)
    assert decoded.obstacles == [(cell // cols, cell % cols) for cell in obstacles]
