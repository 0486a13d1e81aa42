"""An invitation lets its holder claim one roster row, until that row has an account."""

import secrets
from collections.abc import Mapping
from datetime import timedelta

from arena_common.database import Connection, audit, load_queries
from arena_common.net.rpc import not_now
from arena_common.spreadsheets import csv_bytes
from arena_proto.v1.people_pb2 import Invitations
from arena_registry.accounts.credentials import hashed
from arena_registry.roster import store as roster

LIFETIME = timedelta(days=30)
HEADS = ("student_id", "name", "email", "section", "link")

sql = load_queries(__file__)


async def invite(connection: Connection, actor: str, site_url: str) -> Invitations:
    students = await roster.read_students(connection)
    if not students:
        raise not_now("There is no roster to invite; import one first.")
    invited = {secrets.token_hex(24): student for student in students if not student.account}
    await sql.add_invitations(
        connection,
        [
            {"secret_sha256": hashed(secret), "student_id": student.student_id, "lifetime": LIFETIME}
            for secret, student in invited.items()
        ],
    )
    await audit(connection, actor, "roster.invite", students=len(invited))
    rows = (
        [each.student_id, each.name, each.email, each.section, f"{site_url}/invitation/{secret}"]
        for secret, each in invited.items()
    )
    return Invitations(
        content=csv_bytes(HEADS, rows).decode(),
        invited=len(invited),
        with_account=len(students) - len(invited),
        without_email=[each.student_id for each in invited.values() if not each.email],
    )


async def follow(connection: Connection, new_ids: Mapping[str, str]) -> None:
    """After an import, moves invitations to students' new ids, and deletes those of removed students."""
    await sql.drop_others(connection, ids=list(new_ids))
    await sql.renumber(connection, old=list(new_ids), new=list(new_ids.values()))
