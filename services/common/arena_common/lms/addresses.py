"""Where an LMS finds the arena, and which of its own addresses the arena will use."""

from yarl import URL

LOGIN, LAUNCH, JWKS, REGISTER = "/lti/login", "/lti/launch", "/lti/jwks", "/lti/register"
# Canvas fills these in. They are the ID and the SIS Login ID of its gradebook's export.
CUSTOM_PARAMETERS = {"canvas_user_id": "$Canvas.user.id", "canvas_login_id": "$Canvas.user.loginId"}


def is_safe(address: str) -> bool:
    """Whether nobody on the way can read or change what goes there."""
    try:
        url = URL(address)
    except ValueError:
        return False
    is_loopback = url.host in ("localhost", "127.0.0.1", "::1")
    return bool(url.host) and (url.scheme == "https" or (url.scheme == "http" and is_loopback))
