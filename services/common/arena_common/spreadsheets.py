"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

MEDIA_TYPE = "text/csv"

Cell = str | int | float | None

# Some locales split at semicolons or tabs, where the quotes around a cell no longer hold it together.
# Some programs skip blanks, and take the full-width signs as well.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s\x00\ufeff"]*[-+=@\uff0d\uff0b\uff1d\uff20])""")


def csv_bytes(heads: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """Text that could start a formula gets an apostrophe first. Numbers stay numbers, and None is empty."""
    output = io.StringIO()
    csv.writer(output).writerows([_inert(cell) for cell in row] for row in (heads, *rows))
    text = output.getvalue()
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is spared.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")


def _inert(cell: Cell) -> Cell:
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell
