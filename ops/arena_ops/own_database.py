"""Ties a home to its own database, whatever ARENA_DATABASE_URL happens to be in this shell.

Otherwise a wrong URL would migrate and change another arena's database, and a missing one would start an
empty database.
"""

import re
import tomllib
from urllib.parse import parse_qsl

from arena_common.errors import ArenaError
from arena_common.files import decode_text, write_private
from arena_ops.home import Home

RECORD = "external-database"  # in the home: the address of the database that it last ran with

_URL = re.compile(
    r"\w+://(?:(?P<user>[^:/?]*)(?::[^/?]*)?@)?"
    r"(?P<server>(?:\[[^]]*\]|:\d+|[^:/?@[])*)(?:/(?P<name>[^?@]*))?(?:\?(?P<query>.*))?"
)


def refuse_another_database(home: Home, url: str | None) -> None:
    """`url` is the setting database_url, and None means the private database."""
    address, record = url and _address(url), home.path / RECORD
    if address and (home.database / "PG_VERSION").exists():
        raise ArenaError(
            f"The arena in {home.path} has a private database, but database_url names {address}; "
            "unset ARENA_DATABASE_URL, and remove database_url from arena.toml. "
            f"If the arena's data really is there, move {home.database} out of the home."
        )
    if address and (in_file := _url_in_file(home)) and _address(in_file) != address:
        raise ArenaError(
            f"{home.settings_file} names the database {_address(in_file)}, but ARENA_DATABASE_URL names "
            f"{address}; unset the variable. If the database has moved, change the file."
        )
    if record.exists() and (last := record.read_text().strip()) != address:
        now = f"names {address}" if address else "is not set"
        raise ArenaError(
            f"The arena in {home.path} keeps its data in {last}, but database_url {now}; give that "
            f"database in ARENA_DATABASE_URL or arena.toml. If the database has moved, delete {record}."
        )


def remember_database(home: Home, url: str | None) -> None:
    if url:
        write_private(home.path / RECORD, f"{_address(url)}\n".encode())


def _url_in_file(home: Home) -> str:
    text = decode_text(home.settings_file.read_bytes()) if home.settings_file.exists() else ""
    return str(tomllib.loads(text).get("database_url", ""))


def _address(url: str) -> str:
    """HOST:PORT/NAME. The login and the options may change while the database stays the same."""
    parts = _URL.fullmatch(url)
    if not parts:  # such as with a / in the password, which must not be printed
        return "an address that can't be read"
    query = dict(parse_qsl(parts["query"] or ""))
    server = parts["server"] or query.get("host", "")
    if not re.search(r":\d+$", server):
        server += f":{query.get('port', 5432)}"
    return f"{server}/{parts['name'] or query.get('dbname') or parts['user'] or ''}"
