"""Matches roster rows to accounts. An ambiguous row stays unlinked.

Only verified identifiers count: a GitHub login, fields that the campus provider vouches for, and a handle
that staff created. A self-chosen handle links nobody, since anyone may sign up under any free handle.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

# By student id and then handle: whether staff linked the two or unlinked them.
Decisions = Mapping[str, Mapping[str, bool]]


@dataclass(frozen=True)
class Student:
    student_id: str
    id_kind: str = ""
    canvas_id: str = ""
    lti_id: str = ""
    name: str = ""
    email: str = ""
    username: str = ""
    section: str = ""
    handle: str = ""
    github_login: str = ""
    # The linked account's handle, or why there is none.
    account: str | None = None
    problem: str = ""

    @property
    def who(self) -> str:
        return f"{self.student_id[:60]} {self.name[:60]}".strip()

    @property
    def school_keys(self) -> set[str]:
        own_id = self.id_kind or "student_id", self.student_id
        return _keys(own_id, ("canvas_id", self.canvas_id), ("username", self.username))

    @property
    def campus_keys(self) -> set[str]:
        """The keys by which a sign-in provider can identify this student."""
        if self.lti_id:  # the other fields may be what the user typed into the LMS
            return _keys(("lti_id", self.lti_id))
        return self.school_keys | _keys(("email", self.email))


def _keys(*fields: tuple[str, str]) -> set[str]:
    return {f"{name}:{value}".lower() for name, value in fields if value}


@dataclass(frozen=True)
class Candidate:
    handle: str
    github_login: str | None
    signed_up: bool
    vouched: Sequence[str] = ()


class Matcher:
    def __init__(self, accounts: Iterable[Candidate], decisions: Decisions) -> None:
        self._decisions = decisions
        self._by_handle: dict[str, Candidate] = {}
        self._by_login: dict[str, list[str]] = defaultdict(list)
        self._by_campus_key: dict[str, set[str]] = defaultdict(set)
        for account in accounts:
            for key in account.vouched:
                self._by_campus_key[key].add(account.handle)
            self._by_handle[account.handle.lower()] = account
            if account.github_login:
                self._by_login[account.github_login.lower()].append(account.handle)

    def matched(self, students: Sequence[Student]) -> list[Student]:
        """A student who has an account keeps it."""
        proposed = [student if student.account else self.propose(student) for student in students]
        claimants = defaultdict(list)
        for student in proposed:
            claimants[student.account].append(student.student_id)

        def settled(before: Student, student: Student) -> Student:
            if before.account or not student.account or len(claimants[student.account]) == 1:
                return student
            rival = next(each for each in claimants[student.account] if each != student.student_id)
            return replace(before, problem=f"the account {student.account} is also student {rival}'s")

        return [settled(*pair) for pair in zip(students, proposed, strict=True)]

    def chosen_by_staff(self, student: Student) -> str | None:
        decided = self._decisions.get(student.student_id, {})
        return next((handle for handle, linked in decided.items() if linked), None)

    def propose(self, student: Student) -> Student:
        """The row with its account, or the reason it has none. Ignores conflicts with other rows."""
        named = self.named(student)
        vouched = {handle for key in student.campus_keys for handle in self._by_campus_key.get(key, ())}
        vouched -= set(self._decisions.get(student.student_id, {}))
        if named.account or not vouched:
            return named
        if len(vouched) > 1:
            return replace(student, problem=f"{' and '.join(sorted(vouched))} both signed in as this student")
        return replace(student, account=vouched.pop())

    def named(self, student: Student) -> Student:
        """Like `propose`, but uses only staff's decisions and the row's handle and GitHub login."""
        if chosen := self.chosen_by_staff(student):
            return replace(student, account=chosen)
        parted = self._decisions.get(student.student_id, {})
        login, named = student.github_login, self._by_handle.get(student.handle.lower())
        if named and named.handle in parted:
            named = None
        with_login = [each for each in self._by_login.get(login.lower(), []) if each not in parted]

        if named and named.handle in with_login:
            return replace(student, account=named.handle)
        if len(with_login) == 1 and (not named or named.signed_up):
            return replace(student, account=with_login[0])
        if named and login and (named.github_login or with_login):
            problem = f"the account {named.handle} is not the GitHub user {login}"
        elif named and not named.signed_up:
            return replace(student, account=named.handle)
        elif named:
            problem = f"anyone could have signed up as {named.handle}"
        elif with_login:
            problem = f"{' and '.join(with_login)} have both been the GitHub user {login}; give the handle"
        elif parted:
            problem = f"staff unlinked {' and '.join(sorted(parted))}"
        elif login:
            problem = f"no account has the GitHub login {login}"
        elif student.handle:
            problem = f"no account has the handle {student.handle}"
        elif student.lti_id:
            problem = "they have not opened the arena from the course yet"
        else:
            problem = "the row has no handle or GitHub login"
        return replace(student, problem=problem)
