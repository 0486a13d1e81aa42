"""`arena admin final bundle`."""

from pathlib import Path
from typing import Annotated

from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.session import Session
from arena_cli.new_files import new_file, refuse_to_overwrite
from arena_cli.options import argument
from arena_cli.output import print_fields
from arena_ops.staff import Staff


def bundle(
    session: Session, file: Annotated[Path, argument("FILE", "The zip to write; it must not exist.")]
) -> None:
    """Save the revealed final's bundle, which `arena verify` checks."""
    refuse_to_overwrite([file])

    async def save(staff: Staff) -> None:
        with new_file(file) as saved:
            async for piece in staff.record.GetBundle(Empty()):
                saved.write(piece.data)

    session.ask(save)
    if session.as_json:
        print_fields(file=str(file), bytes=file.stat().st_size)
    else:
        print(f"Saved the bundle as {file}. Next: arena verify {file}")
