"""What an arena's home holds. A database never runs a migration twice, so a released one may not change."""

import dataclasses
import hashlib

from arena_client.limits import Limits
from arena_common.settings import Settings
from tests.support.agents import ROOT


def facts():
    yield from (("arena.toml", f"has {name}") for name in Settings.model_fields)
    yield from (("arena.toml [limits]", f"has {field.name}") for field in dataclasses.fields(Limits))
    for path in ROOT.glob("services/*/*/migrations/*.sql"):
        yield path.name, f"has the SHA-256 {hashlib.sha256(path.read_text().encode()).hexdigest()}"
