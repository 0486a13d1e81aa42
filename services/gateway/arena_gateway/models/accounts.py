from datetime import datetime
from typing import Literal

from pydantic import Field

from arena_gateway.models.base import Model, Page


class Account(Model):
    handle: str
    status: Literal["pending", "approved", "suspended", "disqualified"]
    staff: bool
    role: Literal["student", "assistant", "instructor"]
    created_at: datetime
    github_login: str | None = Field(None, description="As of the last sign-in with GitHub.")
    campus_ways: list[Literal["lti", "oidc"]] = Field([], description="The campus sign-ins that lead to it.")
    blocker: str | None = Field(None, description="Why it may not take part.")


class TokenRequest(Model):
    name: str = Field(
        min_length=1, max_length=60, description="Printable, and unlike your other tokens' names."
    )


class Token(Model):
    id: int
    name: str
    created_at: datetime
    last_used_at: datetime | None = Field(None, description="To the minute.")
    expires_at: datetime | None = Field(
        None, description="For one that staff issued, or that was made with such a one."
    )


class NewToken(Token):
    token: str = Field(description="It is never shown again.")


class Credential(Model):
    handle: str
    address: str
    authority: str
    token: str


class Tokens(Model):
    tokens: list[Token]
    page: Page
