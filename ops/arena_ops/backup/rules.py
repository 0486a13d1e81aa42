"""Records the competition's rules that were given as ARENA_ variables.

A backup runs in another shell than the arena, and doesn't see them. Without this record, a restored arena
would grade by the defaults.
"""

import json
from pathlib import Path

import tomlkit
from pydantic_settings import EnvSettingsSource

from arena_common.files import decode_text, write_private
from arena_common.settings import Settings

RECORD = "rules-from-variables.json"  # beside arena.toml
_RULES = {
    "limits",
    "runs_per_week",
    "uploads_per_hour",
    "stored_mib_per_account",
    "playoff_games",
    "playoff_opponents",
    "ladder_suite",
    "ladder_variants",
    "ladder_network",
    "ladder_blocked_ranges",
}


def remember_rules(settings_file: Path) -> None:
    """Call this when the variables take effect."""
    record = settings_file.with_name(RECORD)
    if rules := {name: value for name, value in EnvSettingsSource(Settings)().items() if name in _RULES}:
        write_private(record, json.dumps(rules).encode())
    else:
        record.unlink(missing_ok=True)


def settings_in_force(settings_file: Path) -> bytes:
    """arena.toml, with the remembered rules written into it."""
    record = settings_file.with_name(RECORD)
    if not record.exists():
        return settings_file.read_bytes()
    settings = tomlkit.parse(decode_text(settings_file.read_bytes()))
    rules = json.loads(record.read_bytes())
    if limits := rules.pop("limits", None):
        settings.setdefault("limits", {}).update(limits)
    settings.update(rules)
    return tomlkit.dumps(settings).encode()
