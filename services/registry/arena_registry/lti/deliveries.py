"""Tracks the scores sent to the gradebook. Each is stored before it is posted, so an outage loses none."""

from datetime import timedelta

from google.protobuf.json_format import MessageToJson, Parse

from arena_common.database import Connection, audit, load_queries
from arena_common.net.rpc import not_now
from arena_proto.v1 import lti_pb2 as pb

LEASE = timedelta(minutes=2)
LONGEST_REASON = 500

sql = load_queries(__file__)


async def begin_sending(connection: Connection, request: pb.BeginSendingRequest) -> pb.Sending:
    """Takes a lease, since two concurrent sendings could leave the older score in the gradebook."""
    to = request.destination
    number = await sql.begin_sending(connection, destination=MessageToJson(to), lease=LEASE)
    if number is None:
        raise not_now("Grades are being sent already; wait for that, or two minutes if it was cut off.")
    if request.again:
        await sql.doubt_all(connection)
    details = {"column": to.column_label, "scale": to.scale or None, "raw": to.raw}
    await audit(connection, request.actor, "grade.send", **details, without=list(to.allow_missing))
    return pb.Sending(id=number)


async def begin(connection: Connection, request: pb.DeliveryRequest) -> pb.Delivery:
    wanted, column_url = request.delivery, await _renew(connection, request.sending)
    fields = {"lti_id": wanted.lti_id, "score": wanted.score, "comment": wanted.comment}
    wanted.stamp.FromDatetime(await sql.begin(connection, column_url=column_url, **fields))
    return wanted


async def end(connection: Connection, request: pb.DeliveryRequest) -> None:
    result, column_url = request.delivery, await _renew(connection, request.sending)
    await sql.end(
        connection,
        column_url=column_url,
        lti_id=result.lti_id,
        accepted=result.accepted,
        refusal=result.refusal[:LONGEST_REASON],
    )


async def end_sending(connection: Connection, request: pb.EndSendingRequest) -> None:
    await sql.end_sending(connection, sending=request.sending, problem=request.problem[:LONGEST_REASON])


async def read_all(connection: Connection) -> pb.Deliveries:
    found = pb.Deliveries()
    if row := await sql.state(connection):
        Parse(row["destination"], found.destination)
        found.is_sending = row["is_sending"]
        found.problem = "The last sending was cut off." if row["was_cut_off"] else row["problem"]
        async for each in sql.deliveries(connection, column_url=found.destination.column_url):
            found.deliveries.add(**dict(each))
    return found


async def _renew(connection: Connection, sending: int) -> str:
    """Renews the sending's lease, and returns the URL of its gradebook column."""
    destination = await sql.renew(connection, sending=sending, lease=LEASE)
    if destination is None:
        raise not_now("Another sending of grades has taken over from this one; see its results.")
    return Parse(destination, pb.Destination()).column_url
