import io
import zipfile

_TABLES = """
SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
WHERE schemaname IN ('public', 'registry', 'scheduler')
"""


async def whole_database(arena):
    """Every value of every table as text, with zips unpacked."""
    rows = [row for (table,) in await arena.sql(_TABLES) for row in await arena.sql(f"SELECT * FROM {table}")]
    return "\n".join(" ".join(map(_as_text, row)) for row in rows)


def _as_text(value):
    if isinstance(value, bytes) and value.startswith(b"PK\3\4"):
        archive = zipfile.ZipFile(io.BytesIO(value))
        return str([archive.read(name) for name in archive.namelist()])
    return str(value)
