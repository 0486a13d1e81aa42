"""A ticket stands for an authenticated person who has no account yet. Only its hash is stored."""

import secrets
from datetime import timedelta

from google.protobuf.json_format import MessageToJson, Parse

from arena_common.database import Connection, load_queries
from arena_common.net.rpc import Code, Refusal
from arena_proto.v1 import sign_in_pb2 as pb
from arena_proto.v1.people_pb2 import RosterStudent
from arena_registry.accounts.credentials import hashed

LIFETIME = timedelta(hours=1)

sql = load_queries(__file__)


async def issue(
    connection: Connection, *, github: pb.GitHubUser | None = None, campus: pb.CampusUser | None = None
) -> pb.SignInOutcome:
    secret = secrets.token_hex(24)
    await sql.add_ticket(
        connection,
        secret_sha256=hashed(secret),
        github_id=github and github.id,
        github_login=github and github.login,
        campus_user=campus and MessageToJson(campus),
        lifetime=LIFETIME,
    )
    return pb.SignInOutcome(ticket=pb.Ticket(secret=secret))


async def holder(connection: Connection, ticket: pb.Ticket) -> pb.Newcomer:
    row = await sql.ticket(connection, secret_sha256=hashed(ticket.secret))
    if row is None:
        raise Refusal(
            Code.UNAUTHENTICATED,
            "This sign-up has expired or was never begun; "
            "sign in with GitHub or through your campus to start one. "
            "An invitation works once; if you have not used yours, ask the course staff for another.",
        )
    if row["github_id"]:
        return pb.Newcomer(github=pb.GitHubUser(id=row["github_id"], login=row["github_login"]))
    if row["campus_user"]:
        return pb.Newcomer(campus=Parse(row["campus_user"], pb.CampusUser()))
    if row["account"]:
        raise Refusal(
            Code.UNAUTHENTICATED,
            "The student whom this invitation is for has an account already; sign in to that. "
            "If you are that student and did not make it, tell the course staff.",
        )
    return pb.Newcomer(invited=RosterStudent(student_id=row["student_id"], name=row["name"]))


async def spend(connection: Connection, ticket: pb.Ticket) -> pb.Newcomer:
    """Call this under `lock_people`."""
    newcomer = await holder(connection, ticket)
    await sql.spend(connection, secret_sha256=hashed(ticket.secret))
    return newcomer
