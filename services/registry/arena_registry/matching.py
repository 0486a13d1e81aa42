"""Which account a row of the roster means. Where that is in doubt, it gets none."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from arena_proto.v1.registry_pb2 import Account


@dataclass(frozen=True)
class Student:
    student_id: str
    name: str = ""
    email: str = ""
    username: str = ""
    section: str = ""
    handle: str = ""
    github_login: str = ""
    # The linked account's handle, or why there is none.
    account: str | None = None
    problem: str = ""


def matched(students: Sequence[Student], accounts: Sequence[Account]) -> list[Student]:
    """A student who has an account keeps it."""
    by_handle = {account.handle.lower(): account for account in accounts}
    by_login = defaultdict(list)
    for account in accounts:
        if account.github_login:
            by_login[account.github_login.lower()].append(account.handle)

    proposed = [
        student
        if student.account
        else _propose(student, by_handle.get(student.handle.lower()), by_login[student.github_login.lower()])
        for student in students
    ]
    claimants = defaultdict(list)
    for student in proposed:
        claimants[student.account].append(student.student_id)

    def settled(before: Student, student: Student) -> Student:
        if before.account or not student.account or len(claimants[student.account]) == 1:
            return student
        rival = next(each for each in claimants[student.account] if each != student.student_id)
        return replace(before, problem=f"the account {student.account} is also student {rival}'s")

    return [settled(*pair) for pair in zip(students, proposed, strict=True)]


def _propose(student: Student, named: Account | None, with_login: list[str]) -> Student:
    login = student.github_login
    # Anyone may choose any free handle, so a handle never outweighs a login.
    if named and login and named.handle not in with_login and (named.github_login or with_login):
        problem = f"the account {named.handle} is not the GitHub user {login}"
    elif named:
        return replace(student, account=named.handle)
    elif len(with_login) == 1:
        return replace(student, account=with_login[0])
    elif with_login:
        problem = f"{' and '.join(with_login)} have both been the GitHub user {login}; give the handle"
    elif login:
        problem = f"no account has the GitHub login {login}"
    elif student.handle:
        problem = f"no account has the handle {student.handle}"
    else:
        problem = "the row has no handle or GitHub login"
    return replace(student, problem=problem)
