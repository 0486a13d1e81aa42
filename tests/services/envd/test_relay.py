"""Who may use the relay, and what each end makes of the other. The `table` tests also run through it."""

import asyncio
import math
import os
import shutil
import socket
import struct
from types import SimpleNamespace

import pytest

from arena_common import wire_files
from arena_common.errors import ArenaError
from arena_common.net.certificates import issue_certificates
from arena_common.net.link import split_address
from arena_common.net.rpc import tls_context
from arena_common.settings import Settings
from arena_envd import relay as envds_end
from arena_envd.seats import native_seat
from arena_proto.v1.wire_pb2 import RelayAnswer, RelayTicket, Reply
from arena_sandboxd.relay import open_relay
from tests.support.play.hosts import framed, wire_pipes
from tests.support.play.referees import GENEROUS, SMALL
from tests.support.play.relays import open_proxy, shared_relay

FIRST_REPLY = framed(Reply(sequence=1, action=-1, status=Reply.OK))


@pytest.fixture
def relay():
    return shared_relay()


@pytest.fixture
def wire():
    with wire_pipes() as (pipes, _, host_writes):
        yield SimpleNamespace(pipes=pipes, replies=host_writes)


@pytest.fixture
def ticket(relay, wire):
    with relay.ticket(wire.pipes) as ticket:
        yield ticket


def is_served(connect, *arguments):
    try:
        return connect(*arguments)(b"", 0)[0] == RelayAnswer.TIMEOUT
    except ConnectionError:
        return False


def test_a_ticket_is_good_once(relay, ticket):
    assert [is_served(relay.connect, ticket) for _ in range(2)] == [True, False]


def test_a_ticket_ends_with_its_sandbox(relay, wire):
    with relay.ticket(wire.pipes) as ticket:
        pass
    with pytest.raises(ConnectionError):
        relay.connect(ticket)(b"", 0)


def test_a_broken_connection_spares_the_next_one_on_its_thread(relay, ticket):
    """With Python 3.15 and OpenSSL 3.6, an SSLSocket's failed write also fails its thread's next read."""
    with wire_pipes() as (pipes, _, _), relay.ticket(pipes) as second_ticket:
        broken, sound = relay.connect(ticket), relay.connect(second_ticket)
        assert broken(b"", 0)[0] == sound(b"", 0)[0] == RelayAnswer.TIMEOUT
        broken.close()
        with pytest.raises(ConnectionError):
            broken(b"", 0)
        assert sound(b"", 0.05)[0] == RelayAnswer.TIMEOUT


def test_only_envd_with_the_right_secret_is_served_and_others_do_not_spend_the_ticket(
    relay, ticket, tmp_path
):
    for role in ("worker", "sandboxd", "admin"):
        assert not is_served(relay.connect, ticket, role)
    for secret in (b"", bytes(32), ticket.secret[:-1]):
        assert not is_served(relay.connect, RelayTicket(address=ticket.address, secret=secret))
    issue_certificates(tmp_path / "another arena")
    # It trusts the relay, so that the refusal is the relay's own.
    shutil.copy(relay.settings.tls_dir / "authority.crt", tmp_path / "another arena")
    stranger = tls_context(Settings(tls_dir=tmp_path / "another arena"), "envd", server=False)
    assert not is_served(envds_end.Relay, ticket, stranger)
    assert is_served(relay.connect, ticket)


async def test_envd_gives_its_ticket_to_sandboxd_alone(relay):
    tls = tls_context(relay.settings, "worker", server=True)
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0, ssl=tls) as peer:
        address = f"127.0.0.1:{peer.sockets[0].getsockname()[1]}"
        with pytest.raises(ConnectionError, match="not valid for 'sandboxd'"):
            await asyncio.to_thread(relay.connect, RelayTicket(address=address))


@pytest.mark.parametrize("sent", [struct.pack("<I", 2**31), b"\1\0\0\0\xff"], ids=["huge", "malformed"])
def test_the_relay_hangs_up_on_what_is_not_a_message_and_keeps_the_pipes(relay, ticket, wire, sent):
    tls = tls_context(relay.settings, "envd", server=False)
    with tls.wrap_socket(
        socket.create_connection(split_address(ticket.address), 60), server_hostname="sandboxd"
    ) as peer:
        peer.sendall(framed(ticket) + sent)
        assert peer.recv(1) == b""
    assert not is_served(relay.connect, ticket)
    assert wire.replies.write(FIRST_REPLY) == len(FIRST_REPLY)


def test_messages_arrive_whole_however_the_network_cuts_them(relay, ticket, monkeypatch):
    recv = socket.socket.recv
    monkeypatch.setattr(socket.socket, "recv", lambda connection, _: recv(connection, 1))
    assert is_served(relay.connect, ticket)


def test_the_relay_reads_no_more_than_one_frame_of_a_flood(relay, ticket, wire):
    with open(os.dup(wire.pipes[1]), "rb", buffering=0) as unread:
        written = wire.replies.write(b"\xff" * 8000)
        result, _, reply = relay.connect(ticket)(b"", 60)
        assert (result, reply) == (RelayAnswer.GARBAGE, b"")
        assert len(unread.read(written)) == written - 2048


def test_an_agent_that_writes_a_relays_answer_has_written_garbage(relay, ticket, wire):
    seat = native_seat(relay.connect(ticket), SMALL, GENEROUS)
    wire.replies.write(framed(RelayAnswer(seconds=1e-9, reply=FIRST_REPLY)))
    seat.freeze()
    assert seat.breakdown["kind"] == "garbage"


def test_the_time_that_the_relay_took_is_the_time_that_counts():
    seat = native_seat(lambda *_: (RelayAnswer.OK, 42.0, FIRST_REPLY), SMALL, GENEROUS)
    seat.freeze()
    assert (seat.usage["seconds"], seat.breakdown) == (42, None)


@pytest.mark.parametrize(
    "answer",
    [
        *((RelayAnswer.OK, seconds, FIRST_REPLY) for seconds in (-1, math.nan, math.inf)),
        *((RelayAnswer.OK, 0, frame) for frame in (b"", FIRST_REPLY[:-1], FIRST_REPLY + b"x", bytes(3000))),
        *((result, 0, b"") for result in (-1, 4, 99)),
    ],
    ids=range(10),
)
def test_an_impossible_answer_is_the_relays_failure_and_not_the_agents(answer):
    seat = native_seat(lambda *_: answer, SMALL, GENEROUS)
    with pytest.raises(ConnectionError):
        seat.freeze()
    assert (seat.breakdown, seat.usage["seconds"]) == (None, 0)


async def test_a_stalled_network_is_given_up_on_and_is_no_breakdown(relay, ticket, monkeypatch):
    async with open_proxy() as proxy:
        proxy.target, ticket.address = ticket.address, proxy.address
        way = await asyncio.to_thread(relay.connect, ticket)
        await asyncio.to_thread(way, b"", 0)
        proxy.delays = [60]
        monkeypatch.setattr(envds_end, "STALL_SECONDS", 0.05)
        monkeypatch.setattr(wire_files, "MAX_EXTRA_SECONDS", 0)
        seat = native_seat(way, SMALL, GENEROUS.changed({"call_hard_seconds": 0.05}))
        with pytest.raises(ConnectionError, match="timed out"):
            await asyncio.to_thread(seat.freeze)
    assert (seat.breakdown, seat.usage["seconds"]) == (None, 0)


@pytest.mark.parametrize("address", ["7500", "localhost", "localhost:99999", "unix:/relay", "a..b:1"])
async def test_a_bad_relay_address_is_explained(address):
    with pytest.raises(ArenaError, match="set relay_address to HOST:PORT"):
        async with open_relay(Settings(relay_address=address)):
            pass
