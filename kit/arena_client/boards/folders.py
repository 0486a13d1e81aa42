"""Environments that people write themselves: a folder with a `metadata.json` for each."""

from __future__ import annotations

import dataclasses
import difflib
import json
import re
from pathlib import Path
from typing import Any

from arena_client.boards import rule_file
from arena_client.environment import Environment

FILE_NAME = "metadata.json"
REQUIRED = ("id", "board", "k")
NUMBERS = ("k", "k_from", "turn_limit", "baseline_games", "target_win_rate")
WORDS = ("turn_rule", "share_of")
VERSION = r"[vV]?\d+([._-]\d+)*"
EXAMPLE = '{"id": "ring-0001", "board": ["..#...", ...], "k": 0.6}'

# What stands where the JSON went wrong, and the fix.
MISTAKES = (
    (r"\s*$", "the file ends too soon, so close every [ and {"),
    (r"-?\.?\d|%", "write a number like 0.6, with a digit before a decimal point"),
    (r"True|False|None", "write true, false and null in lower case"),
)
MISSING_COMMA = "put a comma between two items"
OTHER_MISTAKE = 'use "straight double quotes", no comments, and no comma after the last item'


def scan(*folders: Path, with_rules: bool = False) -> list[Environment]:
    """Every environment under `folders`, by id. Raises ValueError with the file, the field and the fix.

    No rule file is run here, and one is refused unless the caller plays `with_rules`.
    """
    return list(locate(*folders, with_rules=with_rules).values())


def locate(*folders: Path, with_rules: bool) -> dict[Path, Environment]:
    """What `scan` gives, by its metadata file. Of versions that share an id, that is the highest."""
    found: dict[str, tuple[Path, Environment]] = {}
    files = {path.resolve(): path for folder in folders for path in _metadata_files(folder)}
    for path in sorted(files.values(), key=lambda path: (_version(path), path)):
        environment = _read(path)
        if environment.id in found and not _is_later_version(path, found[environment.id][0]):
            raise ValueError(f"{path} has the same id as {found[environment.id][0]}; change one.")
        found[environment.id] = path, environment
    for path, environment in found.values():
        if not (environment.has_threshold or with_rules):
            raise ValueError(
                f"{path.with_name(rule_file.FILE_NAME)} is a rule file, and the engine runs no outside code. "
                "Leave its folder out, or play it with the kit's `python -m arena_client.local` alone."
            )
    return dict(found[name] for name in sorted(found))


def _metadata_files(folder: Path) -> list[Path]:
    if folder.is_file() and folder.name.lower() == FILE_NAME:
        return [folder]
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder; give the folder that holds the {FILE_NAME} files.")
    found = [
        path
        for path in folder.rglob("*")
        if path.name.lower() == FILE_NAME
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    if not found:
        misnamed = [path for path in folder.rglob("*") if path.name.lower().startswith("metadata.")]
        fix = f"rename {misnamed[0]}" if misnamed else f"write one like {EXAMPLE}"
        raise ValueError(f"There is no {FILE_NAME} under {folder}; {fix}.")
    return found


def _version(path: Path) -> list[int]:
    name = path.parent.name
    return [int(part) for part in re.findall(r"\d+", name)] if re.fullmatch(VERSION, name) else []


def _is_later_version(path: Path, earlier: Path) -> bool:
    return path.parent.parent == earlier.parent.parent and [] < _version(earlier) < _version(path)


def _read(path: Path) -> Environment:
    try:
        fields, rule = _parse(path.read_bytes()), _rule_beside(path)
        if rule is None:
            return Environment(**_checked(fields, REQUIRED))
        return rule_file.RuledEnvironment(
            **{"k": 1.01, **_checked(fields, REQUIRED[:2])}, rule_file=str(rule)
        )
    except OSError as error:
        raise ValueError(f"{path} can't be read: {error.strerror}. Check its permissions.") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}.") from error


def _rule_beside(path: Path) -> Path | None:
    """A misnamed one must not be passed over, or the game would quietly be another."""
    files = {file.name.lower(): file for file in sorted(path.parent.iterdir())}
    misnamed = [file for name, file in files.items() if re.fullmatch(r"rules\.py|rules?\.py\.(txt|py)", name)]
    if misnamed and rule_file.FILE_NAME not in files:
        raise ValueError(f"{misnamed[0].name} beside it would be ignored; rename it {rule_file.FILE_NAME}")
    return files.get(rule_file.FILE_NAME)


def _parse(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)  # reads UTF-8, UTF-16 and UTF-32
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not valid {error.encoding.upper()}; save it as UTF-8") from error
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise ValueError(f"it is empty; write something like {EXAMPLE}") from error
        rest = error.doc[error.pos :]
        fix = next((fix for start, fix in MISTAKES if re.match(start, rest)), None)
        fix = fix or (MISSING_COMMA if "','" in error.msg else OTHER_MISTAKE)
        raise ValueError(
            f"line {error.lineno}, column {error.colno} is not JSON, at {rest[:20]!r}; {fix}"
        ) from error
    except RecursionError as error:
        raise ValueError(f"it is nested too deeply; it should look like {EXAMPLE}") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name.lower() in fields:
            raise ValueError(f'"{name}" is there twice; remove one')
        fields[name.lower()] = value
    return fields


def _checked(fields: Any, required: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(fields, dict):
        raise ValueError(f"it should hold one object, like {EXAMPLE}")
    known = [field.name for field in dataclasses.fields(Environment)]
    for name in fields:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            fix = f'the nearest is "{close[0]}"' if close else f"the fields are {', '.join(known)}"
            raise ValueError(f"there is no field {json.dumps(name)}; {fix}")
    for name in required:
        if name not in fields:
            raise ValueError(f'"{name}" is missing; it should look like {EXAMPLE}')
    given = {name: value for name, value in fields.items() if value is not None or name in required}
    numbers = {name: _number(given[name]) for name in NUMBERS if name in given}
    words = {name: given[name].strip().lower() for name in WORDS if isinstance(given.get(name), str)}
    return {**given, **numbers, **words}


def _number(value: Any) -> Any:
    """People and programs also write 12 as 12.0 or "12"."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value.strip()):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
