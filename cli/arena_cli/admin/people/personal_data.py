"""`arena admin accounts data` and `erase`."""

from pathlib import Path
from typing import Annotated

from arena_cli.admin.session import Handle, Session, Yes, confirm
from arena_cli.new_files import new_file, refuse_to_overwrite
from arena_cli.options import argument
from arena_cli.output import print_fields
from arena_ops.staff import Staff
from arena_proto.v1.privacy_pb2 import Erasure

ERASE_SECONDS = 3600  # it reads every stored game


def data(
    session: Session,
    handle: Handle,
    file: Annotated[Path, argument("FILE", "The zip to write; it must not exist.")],
) -> None:
    """Save the zip that this person can download from their account page."""
    refuse_to_overwrite([file])

    async def save(staff: Staff) -> None:
        with new_file(file) as saved:
            async for piece in staff.privacy.DownloadData(staff.account_request(handle)):
                saved.write(piece.data)

    session.ask(save)
    if session.as_json:
        print_fields(file=str(file), bytes=file.stat().st_size)
    else:
        print(f"Saved {file}.")


def erase(session: Session, handle: Handle, yes: Yes = False) -> None:
    """Remove a student's identity, code and grade for good, and end their tokens. Others' grades stand."""

    def show(erasure: Erasure) -> None:
        print(f"Erased. Their games still count for their opponents, under the name {erasure.pseudonym}.")
        print("This could not reach:", *(f"  {place}" for place in erasure.out_of_reach), sep="\n")

    if not yes:
        confirm(f"Erase {handle}'s identity, code and grade for good?")
    session.perform(
        lambda staff: staff.identities.Erase(staff.account_request(handle), timeout=ERASE_SECONDS), show
    )
