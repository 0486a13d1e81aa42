from typing import Annotated

from arena_cli.admin.session import Commands, Session, Yes, confirm
from arena_cli.options import argument, option
from arena_proto.v1 import lti_pb2 as pb
from arena_proto.v1.registry_pb2 import StaffRequest

app = Commands("The course at Canvas, Moodle or another LMS, by LTI 1.3.")


@app.command()
def show(session: Session) -> None:
    """Show the values to paste into the LMS, what is connected, and the next step."""
    session.perform(lambda staff: staff.lti.GetLtiSetup(StaffRequest(actor=staff.actor)), _show)


@app.command()
def registration(session: Session) -> None:
    """Make an address for the LMS's dynamic registration. It works once, within 14 days."""
    session.perform(
        lambda staff: staff.lti.BeginRegistration(StaffRequest(actor=staff.actor)),
        lambda link: print(link.url),
    )


@app.command("set")
def set_platform(
    session: Session,
    issuer: Annotated[str, option("URL", "The LMS's issuer, or platform id.")],
    client_id: Annotated[str, option("ID", "What the LMS calls the arena.")],
    authorize_url: Annotated[str, option("URL", "The LMS's authorization URL.")],
    token_url: Annotated[str, option("URL", "The LMS's access token URL.")],
    jwks_url: Annotated[str, option("URL", "The LMS's public key set URL.")],
) -> None:
    """Register the LMS by hand, with the values that it shows once the tool is added."""
    request = pb.SetPlatformRequest(
        actor=session.actor,
        issuer=issuer,
        client_id=client_id,
        authorize_url=authorize_url,
        token_url=token_url,
        jwks_url=jwks_url,
    )
    session.perform(lambda staff: staff.lti.SetPlatform(request), _show_state)


@app.command()
def connect(
    session: Session, code: Annotated[str, argument("CODE", "From the course's first launch.")]
) -> None:
    """Let one course in. Its instructors become instructors here."""
    request = pb.ConnectCourseRequest(actor=session.actor, code=code)
    session.perform(lambda staff: staff.lti.ConnectCourse(request), _show_state)


@app.command()
def remove(session: Session, yes: Yes = False) -> None:
    """Forget the LMS and the course. Accounts and the roster stay."""
    if not yes:
        confirm("Nobody will be able to open the arena from the course. Remove it?")
    session.perform(lambda staff: staff.lti.RemovePlatform(StaffRequest(actor=staff.actor)), _show_state)


def _show(setup: pb.LtiSetup) -> None:
    print(f"Launch and redirect URL: {setup.launch_url}")
    print(f"Login initiation URL: {setup.login_url}")
    print(f"Public key set URL: {setup.jwks_url}")
    print("Custom fields, for Canvas:", *setup.custom_parameters, sep="\n  ", end="\n\n")
    _show_state(setup)


def _show_state(setup: pb.LtiSetup) -> None:
    if not setup.HasField("platform"):
        print("No LMS is registered. Next: arena admin lti registration, or arena admin lti set")
        return
    print(f"Registered with {setup.platform.issuer} as {setup.platform.client_id}.")
    if setup.HasField("course"):
        print(f"Connected to {setup.course.title or setup.course.context_id}, and no other course gets in.")
    else:
        print("No course is connected. Next: open the arena from the course, as its instructor.")
