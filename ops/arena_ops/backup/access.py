"""The roles and their grants, as SQL that any owner can run.

A dump has no roles, since they belong to the cluster, and its grants name the owner that the database had.
"""

import re
from collections.abc import Collection, Iterator

_HEADING = re.compile(r"-- Name: .*; Type: ([A-Z ]+); Schema: ")
_NAME = r'"(?:[^"]|"")+"|\w+'
_GRANT = re.compile(
    rf"(?:ALTER DEFAULT PRIVILEGES FOR ROLE (?P<creator>{_NAME}) )?"
    rf"(?P<what>.*? (?:TO|FROM)) (?P<grantee>{_NAME})(?P<option> WITH GRANT OPTION)?;"
)


def access_script(schema_dump: str, owner: str, roles: Collection[str]) -> str:
    """`owner` and `roles` are SQL-quoted. Grants to other roles, such as monitoring, are left out."""
    statements = []
    for role in roles:
        statements += [
            f"DO $$ BEGIN IF to_regrole('{role}') IS NULL THEN CREATE ROLE {role}; END IF; END $$;",
            f"GRANT {role} TO CURRENT_USER;",
        ]
    grantees = {name: name for name in (*roles, "PUBLIC")} | {owner: "CURRENT_USER"}
    for grant in _grants(schema_dump):
        if grant["grantee"] in grantees and grant["creator"] in (None, owner):
            default = "ALTER DEFAULT PRIVILEGES " if grant["creator"] else ""
            statements.append(
                f"{default}{grant['what']} {grantees[grant['grantee']]}{grant['option'] or ''};"
            )
    return "".join(f"{statement}\n" for statement in statements)


def _grants(schema_dump: str) -> Iterator[re.Match[str]]:
    section = ""
    for line in schema_dump.splitlines():
        if heading := _HEADING.match(line):
            section = heading[1]
        elif section in ("ACL", "DEFAULT ACL") and (grant := _GRANT.fullmatch(line)):
            yield grant
