"""The referee's side of the wire's messages, written by hand since the kit has no protobuf library."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from arena_client.engine import Position
from arena_client.environment import Environment
from arena_client.play import agent_host
from arena_client.play.agent_host import LENGTH, REPLY, REQUEST, varint
from arena_client.play.faults import Breakdown

_FLAGS = bytes.maketrans(b"01", b"\0\1")


def request(sequence: int, call: int, body: bytes) -> bytes:
    tail = varint(len(body)) + body
    return REQUEST.pack(REQUEST.size - LENGTH.size + len(tail), 0x0D, sequence, call) + tail


def env_info(environment: Environment, budget: int) -> bytes:
    obstacles = environment.obstacle_bytes
    fields = ((0x08, environment.rows), (0x10, environment.cols), (0x18, budget), (0x22, len(obstacles)))
    return b"".join(bytes([tag]) + varint(value) for tag, value in fields) + obstacles


def planes(position: Position) -> bytes:
    cells = position.rules.rows * position.rules.cols
    stacked = 0
    for plane in (position.legal, position.rules.obstacles, position.other, position.mover):
        stacked = stacked << cells | plane
    return format(stacked, f"0{4 * cells}b").encode()[::-1].translate(_FLAGS)


def outcome(values: Sequence[int]) -> bytes:
    return b"".join(
        struct.pack("<Bi", number << 3 | 5, value) for number, value in enumerate(values, start=1)
    )


def is_whole_reply(received: bytes) -> bool:
    """Raises Breakdown as soon as these bytes cannot be the start of exactly one reply."""
    if len(received) < LENGTH.size:
        return False
    whole: int = LENGTH.size + LENGTH.unpack_from(received)[0]
    if not max(REPLY.size, len(received)) <= whole <= agent_host.MAX_FRAME:
        raise Breakdown("garbage")
    return len(received) == whole


def decode_reply(frame: bytes, sequence: int) -> tuple[int, int, str]:
    """The action, the status and the detail."""
    _, first_tag, echoed, second_tag, action, third_tag, status = REPLY.unpack_from(frame)
    tail = frame[REPLY.size :]
    detail = tail[3:] if len(tail) > 1 and tail[1] & 0x80 else tail[2:]
    if (
        (first_tag, echoed, second_tag, third_tag) != (0x0D, sequence, 0x15, 0x18)
        or status > agent_host.LOAD_FAILED
        or len(detail) > agent_host.MAX_DETAIL
        or tail != (b"\x22" + varint(len(detail)) + detail if detail else b"")
    ):
        raise Breakdown("garbage")
    return action, status, detail.decode("utf-8", "replace")
