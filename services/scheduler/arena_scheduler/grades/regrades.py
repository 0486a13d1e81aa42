"""A student asks staff to look at their grade again, and gets an answer."""

from arena_common.database import Connection, Pool, audit, load_queries
from arena_common.net.rpc import not_found, not_now
from arena_common.typed_text import checked_text
from arena_proto.v1.grades_pb2 import AnswerRegradeRequest, Regrade

MAX_REQUESTS = 5

sql = load_queries(__file__)


async def read(database: Pool | Connection, handle: str | None = None) -> list[Regrade]:
    return [Regrade(**row) async for row in sql.regrades(database, handle=handle)]


async def ask(connection: Connection, handle: str, typed: str) -> None:
    text = checked_text(typed, "Say what staff should look at")
    if len(await read(connection, handle)) >= MAX_REQUESTS:
        raise not_now(f"You have asked {MAX_REQUESTS} times, which is the limit; speak to the course staff.")
    number = await sql.ask(connection, handle=handle, text=text)
    if number is None:
        raise not_now("Your last request has no answer yet; wait for that.")
    await audit(connection, handle, "grade.ask_regrade", id=number)


async def answer(connection: Connection, request: AnswerRegradeRequest) -> Regrade:
    text, asked = checked_text(request.answer, "Give an answer"), await sql.lock(connection, id=request.id)
    if asked is None:
        raise not_found(f"There is no regrade request {request.id}; see `arena admin grades regrades`.")
    if asked["answer"] is not None:
        raise not_now(f"{asked['answered_by']} has answered request {request.id} already.")
    await audit(connection, request.actor, "grade.answer_regrade", id=request.id, handle=asked["handle"])
    return Regrade(**await sql.answer(connection, id=request.id, answer=text, actor=request.actor))
