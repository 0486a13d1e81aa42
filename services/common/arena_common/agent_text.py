"""What an agent wrote, made safe for staff to look at."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena_proto.v1.sandboxd_pb2 import Stderr
from arena_proto.v1.scheduler_pb2 import AgentOutput


@dataclass(frozen=True)
class SandboxOutput:
    exception: str
    stderr: str
    dropped_bytes: int


@dataclass(frozen=True)
class TrialOutput:
    handle: str
    environment: str
    fault: str | None
    environments: list[str]
    sandboxes: list[SandboxOutput]


def harmless(text: str) -> str:
    """Whatever could move a terminal's cursor or reorder the text is spelt out, as in a Python string."""
    return "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text)


def readable(outputs: Sequence[AgentOutput]) -> TrialOutput:
    """`outputs` are of one trial. There are several if its agent had to be trained again."""
    trial = outputs[0]
    sandboxes = [
        SandboxOutput(harmless(each.exception), _text(each.stderr), each.stderr.dropped_bytes)
        for each in outputs
    ]
    return TrialOutput(
        trial.handle, trial.environment, trial.fault or None, list(trial.environments), sandboxes
    )


def _text(stderr: Stderr) -> str:
    gap = f"\n[... {stderr.dropped_bytes:,} bytes dropped ...]\n" if stderr.dropped_bytes else ""
    return harmless((stderr.head + gap.encode() + stderr.tail).decode(errors="backslashreplace"))
