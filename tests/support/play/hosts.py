"""Agents written by a test, and the real host driven through the generated protobuf classes."""

import ast
import os
import struct
import subprocess
import sys
import textwrap
from contextlib import contextmanager

from arena_client.offline import process_seat
from arena_proto.v1.wire_pb2 import Reply, Request

PRELUDE = """\
import os, random, sys, time
def note(*values):
    with open(os.path.join(os.path.dirname(__file__), "notes"), "a", encoding="utf-8") as notes:
        print(repr(values[0] if len(values) == 1 else values), file=notes)
def legal(mask):
    return [cell for cell, allowed in enumerate(mask) if allowed]
class Plain:
    def act(self, obs, mask):
        return legal(mask)[0]
"""


def write_agent(folder, source):
    """The source may use what PRELUDE defines."""
    folder.mkdir(exist_ok=True)
    entry = folder / "agent.py"
    entry.write_text(PRELUDE + textwrap.dedent(source), encoding="utf-8")
    return entry


def agent_with(**bodies):
    """The source of a plain agent, with a line of its own for each method named."""
    arguments = {"prepare": ", info", "act": ", obs, mask", "observe_outcome": ", outcome", "freeze": ""}
    methods = [f"    def {name}(self{arguments[name]}):\n        {body}\n" for name, body in bodies.items()]
    return "class Agent(Plain):\n    calls = 0\n" + "".join(methods)


def notes_of(entry):
    path = entry.with_name("notes")
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [ast.literal_eval(line) for line in lines]


def host_command(entry, python=sys.executable, numpy=False):
    _, *arguments, numpy_folder = process_seat.host_command(entry)
    return [python, *arguments, numpy_folder if numpy else "-"]


def framed(message):
    body = message.SerializeToString()
    return struct.pack("<I", len(body)) + body


class RawHost:
    """Every reply must be, byte for byte, what the generated class would write."""

    def __init__(self, entry, command):
        self.entry = entry
        self.sequence = 0
        with entry.with_name("stderr").open("wb") as stderr:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=process_seat.host_environment(),
            )
        assert self.receive() == Reply(sequence=0, action=-1, status=Reply.OK)

    @property
    def notes(self):
        return notes_of(self.entry)

    @property
    def stderr(self):
        return self.entry.with_name("stderr").read_text(encoding="utf-8")

    def frame(self, **call):
        self.sequence += 1
        return framed(Request(sequence=self.sequence, **call))

    def call(self, **call):
        self.process.stdin.write(self.frame(**call))
        self.process.stdin.flush()
        return self.receive()

    def receive(self):
        length = self.process.stdout.read(4)
        assert length, self.stderr
        body = self.process.stdout.read(int.from_bytes(length, "little"))
        reply = Reply.FromString(body)
        assert (framed(reply), reply.sequence) == (length + body, self.sequence)
        return reply

    def close(self):
        with self.process:
            self.process.kill()


@contextmanager
def wire_pipes():
    """The referee's two descriptors, which its seat or relay closes, and the host's two ends as files."""
    (host_reads, requests), (replies, host_writes) = os.pipe(), os.pipe()
    with open(host_reads, "rb", buffering=0) as reads, open(host_writes, "wb", buffering=0) as writes:
        yield (requests, replies), reads, writes
