"""What an agent wrote, made safe for staff to look at."""

from collections.abc import Sequence
from typing import Any


def harmless(text: str) -> str:
    """Whatever could move a terminal's cursor or reorder the text is spelt out, as in a Python string."""
    return "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text)


def readable(outputs: Sequence[Any]) -> dict[str, Any]:
    """`outputs` are one trial's AgentOutput messages: several if its agent had to be trained again."""
    trial = outputs[0]
    return {
        "handle": trial.handle,
        "environment": trial.environment,
        "fault": trial.fault or None,
        "environments": list(trial.environments),
        "sandboxes": [
            {
                "exception": harmless(each.exception),
                "stderr": _text(each.stderr),
                "dropped_bytes": each.stderr.dropped_bytes,
            }
            for each in outputs
        ],
    }


def _text(stderr: Any) -> str:
    gap = f"\n[... {stderr.dropped_bytes:,} bytes dropped ...]\n" if stderr.dropped_bytes else ""
    return harmless((stderr.head + gap.encode() + stderr.tail).decode(errors="backslashreplace"))
