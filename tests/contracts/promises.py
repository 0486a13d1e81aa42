"""A contract is a set of lines, each `THING | FACT`. See docs/contributor/compatibility.md."""

from pathlib import Path

from tests.contracts.surfaces import commands, protos, python, rest, stored

RELEASES = Path(__file__).with_name("releases")
SURFACES = {
    "commands": commands.facts,
    "protos": protos.facts,
    "python": python.facts,
    "rest": rest.facts,
    "stored": stored.facts,
}


def released():
    return sorted(folder for folder in RELEASES.iterdir() if folder.is_dir())


def lines_of(surface):
    return sorted({f"{thing} | {fact}" for thing, fact in SURFACES[surface]()})


def breaks(old, new):
    """A fact must stay true, except that a need may go. A thing that was there may gain no need."""
    old_things = {_thing(line) for line in old}
    lost = [line for line in set(old) - set(new) if not _is_need(line)]
    gained = [line for line in set(new) - set(old) if _is_need(line) and _thing(line) in old_things]
    return sorted([f"no longer true: {line}" for line in lost] + [f"new: {line}" for line in gained])


def _thing(line):
    return line.partition(" | ")[0]


def _is_need(line):
    return line.partition(" | ")[2].startswith("needs ")
