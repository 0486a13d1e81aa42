"""A staff member's own credential for `arena admin`: a file with the arena's address and a token."""

from pathlib import Path

from pydantic import BaseModel, Field

from arena_common.errors import UsageError
from arena_common.files import decode_text
from arena_common.settings import AddressPair

HOW_TO_GET_ONE = "download one from your account page"


class Credential(BaseModel):
    handle: str
    address: AddressPair
    authority: str = Field(pattern="^-----BEGIN CERTIFICATE-----")
    token: str = Field(pattern=r"^\w+$", repr=False)


def read_credential(file: Path) -> Credential:
    try:
        return Credential.model_validate_json(decode_text(file.expanduser().read_bytes()))
    except OSError as error:
        raise UsageError(
            f"{file} can't be read: {error.strerror}. Check its path, or {HOW_TO_GET_ONE}."
        ) from error
    except ValueError:
        raise UsageError(f"{file} is damaged, or is not a credential; {HOW_TO_GET_ONE}.") from None
