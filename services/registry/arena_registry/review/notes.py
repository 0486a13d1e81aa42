"""Staff's notes on an upload, and their questions to its owner."""

from arena_common.database import Connection, Pool, Row, audit, load_queries
from arena_common.net.rpc import not_now
from arena_common.typed_text import checked_text
from arena_proto.v1 import review_pb2 as pb

sql = load_queries(__file__)


async def read(database: Pool | Connection, upload_id: int, *, for_staff: bool) -> pb.Notes:
    notes = [
        pb.Note(**row)
        async for row in sql.notes(database, id=upload_id)
        if for_staff or row["kind"] != "note"
    ]
    for note in notes:
        if not for_staff:
            note.ClearField("author")
    return pb.Notes(notes=notes)


async def add(connection: Connection, upload: Row, request: pb.NoteRequest) -> None:
    kind = "question" if request.question else "note"
    text = checked_text(request.text, f"Write the {kind}")
    if request.question:
        await sql.ask(connection, id=upload["id"])
    await sql.add(connection, id=upload["id"], kind=kind, author=request.actor, text=text)
    await audit(connection, request.actor, f"review.{kind}", id=upload["id"], handle=upload["handle"])


async def answer(connection: Connection, upload: Row, typed: str) -> None:
    """Afterwards the upload is unread, so staff review it again."""
    text = checked_text(typed, "Write your answer")
    if not await sql.answer(connection, id=upload["id"]):
        raise not_now(f"No question about submission {upload['id']} is waiting for an answer.")
    await sql.add(connection, id=upload["id"], kind="answer", author=upload["handle"], text=text)
    await audit(connection, upload["handle"], "review.answer", id=upload["id"])
