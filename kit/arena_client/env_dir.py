"""Environments that people write themselves: a folder with a `metadata.json` for each."""

from __future__ import annotations

import dataclasses
import difflib
import json
import re
from pathlib import Path
from typing import Any

from arena_client.environment import Environment

FILE_NAME = "metadata.json"
REQUIRED = ("id", "board", "k")
EXAMPLE = '{"id": "ring-0001", "board": ["..#...", ...], "k": 0.6}'


def scan(folder: Path) -> list[Environment]:
    """Every environment under `folder`, by id. Raises ValueError with the file, the field and the fix."""
    found: dict[str, tuple[Path, Environment]] = {}
    for path in sorted(folder.rglob(FILE_NAME)):
        if any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts):
            continue
        try:
            environment = _environment(_parse(path.read_bytes()))
        except OSError as error:
            raise ValueError(f"{path} can't be read: {error.strerror}. Check its permissions.") from error
        except ValueError as error:
            raise ValueError(f"{path}: {error}.") from error
        if environment.id in found:
            raise ValueError(f"{path} has the same id as {found[environment.id][0]}; change one.")
        found[environment.id] = path, environment
    if not found:
        raise ValueError(f"There is no {FILE_NAME} under {folder}; write one like {EXAMPLE}.")
    return [found[name][1] for name in sorted(found)]


def _parse(data: bytes) -> Any:
    try:
        try:
            return json.loads(data, object_pairs_hook=_without_repeats)  # knows UTF-16 and BOMs
        except UnicodeDecodeError:
            return json.loads(data.decode("cp1252", "replace"), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {error.lineno}, column {error.colno} is not JSON, at {error.doc[error.pos :][:20]!r}; "
            'use "straight double quotes", no comments, and no comma after the last item'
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


def _environment(fields: Any) -> Environment:
    if not isinstance(fields, dict):
        raise ValueError(f"it should hold one object, like {EXAMPLE}")
    known = [field.name for field in dataclasses.fields(Environment)]
    for name in fields:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            fix = f'the nearest is "{close[0]}"' if close else f"the fields are {', '.join(known)}"
            raise ValueError(f"there is no field {json.dumps(name)}; {fix}")
    for name in REQUIRED:
        if name not in fields:
            raise ValueError(f'"{name}" is missing; it should look like {EXAMPLE}')
    given = {name: value for name, value in fields.items() if value is not None or name in REQUIRED}
    numbers = {name: _number(given[name]) for name in ("k", "turn_limit") if name in given}
    return Environment(**{**given, **numbers})


def _number(value: Any) -> Any:
    """People and programs also write 12 as 12.0 or "12"."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value.strip()):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
