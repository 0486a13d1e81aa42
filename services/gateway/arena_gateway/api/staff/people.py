from arena_gateway.api.routing import Call, route
from arena_gateway.api.staff.operations import ASSISTANT, INSTRUCTOR, operation
from arena_gateway.models.accounts import Credential, TokenRequest
from arena_proto.v1.registry_pb2 import CreateTokenRequest

ACCOUNT = "/accounts/{handle}"

LIST_ACCOUNTS = operation("GET", "/accounts", "Accounts.ListAccounts", ASSISTANT, "Every account.")
ADD_ACCOUNT = operation(
    "POST",
    "/accounts",
    "Accounts.AddAccount",
    INSTRUCTOR,
    "Add an account, with a token for 30 days and a sign-in link.",
)
LIST_APPLICANTS = operation(
    "GET", "/approvals", "People.ListApplicants", ASSISTANT, "Who waits for approval."
)
APPROVE = operation("POST", "/approvals", "People.ApprovePending", ASSISTANT, "Approve pending accounts.")
SET_STATUS = operation(
    "POST", "/statuses", "People.SetStatus", INSTRUCTOR, "Suspend accounts, or approve them again."
)
SET_ROLE = operation(
    "POST", "/roles", "People.SetStaff", INSTRUCTOR, "Make accounts students, assistants or instructors."
)
ISSUE_LINK = operation(
    "POST", f"{ACCOUNT}/link", "Accounts.IssueSignInLink", INSTRUCTOR, "Issue a one-time sign-in link."
)
ISSUE_TOKEN = operation(
    "POST", f"{ACCOUNT}/token", "Accounts.IssueToken", INSTRUCTOR, "Issue an API token for 30 days."
)
REVOKE_ACCESS = operation(
    "POST",
    f"{ACCOUNT}/revoke",
    "Accounts.RevokeAccess",
    ASSISTANT,
    "End an account's tokens, sessions and links.",
)
UNLINK_GITHUB = operation(
    "POST",
    f"{ACCOUNT}/unlink-github",
    "People.UnlinkGitHub",
    INSTRUCTOR,
    "Part an account from its GitHub user.",
)
UNLINK_CAMPUS = operation(
    "POST",
    f"{ACCOUNT}/unlink-campus",
    "People.UnlinkCampus",
    INSTRUCTOR,
    "Part an account from its campus users.",
)
DISQUALIFY = operation(
    "POST", f"{ACCOUNT}/disqualify", "Final.Disqualify", INSTRUCTOR, "Put an account out of the competition."
)
REINSTATE = operation(
    "POST", f"{ACCOUNT}/reinstate", "Final.Reinstate", INSTRUCTOR, "Undo a disqualification."
)
ERASE = operation(
    "POST",
    f"{ACCOUNT}/erase",
    "Identities.Erase",
    INSTRUCTOR,
    "Remove a student's identity and code, for good.",
)

GET_ROSTER = operation(
    "GET", "/roster", "People.GetRoster", ASSISTANT, "The roster, and the accounts that are not on it."
)
IMPORT_ROSTER = operation(
    "POST", "/roster", "People.ImportRoster", INSTRUCTOR, "Replace the roster, or with dry_run preview that."
)
LINK_STUDENTS = operation(
    "POST", "/roster/link", "People.LinkStudents", INSTRUCTOR, "Say whose accounts are."
)
UNLINK_STUDENT = operation(
    "POST", "/roster/unlink", "People.UnlinkStudent", INSTRUCTOR, "Part a student from their account."
)
INVITE = operation(
    "POST", "/roster/invitations", "People.Invite", INSTRUCTOR, "Invite each student who has no account."
)

LIST_AUDIT = operation(
    "GET", "/log", "People.ListAudit", INSTRUCTOR, "The audit log's latest entries, oldest first."
)


@route(
    "POST",
    "/staff/credentials",
    status=201,
    access=ASSISTANT,
    errors={409: "The arena has no staff_address, or the name is in use."},
)
async def create_credential(call: Call, body: TokenRequest) -> Credential:
    """Make a credential of your own. Save the reply as the file for `arena admin --credential`."""
    request = CreateTokenRequest(actor=call.actor, name=body.name, expires_at=call.token_expires_at)
    return Credential.of(await call.backend.accounts.CreateCredential(request))
