"""`arena admin final bundle`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena_cli.admin.session import Fields, perform
from arena_cli.options import JsonOption

if TYPE_CHECKING:
    from arena_cli.admin.staff import Staff


def bundle(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip to write; it must not exist.")],
    as_json: JsonOption = False,
) -> None:
    """Save the revealed final's bundle, which `arena verify` checks."""

    async def save(staff: "Staff") -> Fields:
        from google.protobuf.empty_pb2 import Empty

        saved = file.open("xb")
        try:
            with saved:
                async for piece in staff.record.GetBundle(Empty()):
                    saved.write(piece.data)
        except BaseException as error:
            file.unlink()
            if isinstance(error, OSError):
                error.filename = file  # a failed write names none
            raise
        return {"file": str(file), "bytes": file.stat().st_size}

    perform(context, save, as_json, lambda _: print(f"Saved the bundle as {file}. Next: arena verify {file}"))
