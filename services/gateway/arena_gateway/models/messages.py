"""Models made from gRPC messages. Staff may see every field, so their routes need none written by hand."""

from collections.abc import Collection
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from pydantic import AfterValidator, ConfigDict, Field, create_model

from arena_gateway.models.base import MAX_NUMBER, Model, PageQuery

_REPLY_TYPES: dict[int, Any] = {
    FieldDescriptor.CPPTYPE_BOOL: bool,
    FieldDescriptor.CPPTYPE_DOUBLE: float,
    FieldDescriptor.CPPTYPE_FLOAT: float,
    FieldDescriptor.CPPTYPE_ENUM: str,
    FieldDescriptor.CPPTYPE_STRING: str,
}
# PostgreSQL can't store a NUL.
_REQUEST_TYPES = _REPLY_TYPES | {FieldDescriptor.CPPTYPE_STRING: Annotated[str, Field(pattern=r"^[^\x00]*$")]}
_NUMBER = Annotated[int, Field(ge=0, le=MAX_NUMBER)]
_MOMENT = Annotated[datetime, AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or UTC))]


class Request(Model):
    model_config = ConfigDict(extra="forbid")  # a misspelt dry_run must not do the real thing


class PagedRequest(Request, PageQuery):
    pass


@cache
def reply_model(message: Descriptor) -> type[Model]:
    fields: dict[str, Any] = {
        field.name: (_type(field, asked=False) | None, None)
        if field.has_presence
        else _type(field, asked=False)
        for field in message.fields
    }
    return create_model(_name(message), __base__=Model, **fields)


@cache
def request_model(message: Descriptor, without: Collection[str] = ()) -> type[Model]:
    """Every field may be left out. The service says what is missing."""
    fields: dict[str, Any] = {
        field.name: (_type(field, asked=True) | None, None)
        for field in message.fields
        if field.name not in (*without, "page")
    }
    base = PagedRequest if "page" in message.fields_by_name else Request
    return create_model(f"{_name(message)}Body", __base__=base, **fields)


def _name(message: Descriptor) -> str:
    return "Admin" + message.full_name.removeprefix("arena.v1.").replace(".", "")


def _type(field: FieldDescriptor, *, asked: bool) -> Any:
    message = field.message_type
    kind: Any
    if message is None:
        kind = _REQUEST_TYPES.get(field.cpp_type, _NUMBER) if asked else _REPLY_TYPES.get(field.cpp_type, int)
    elif message.GetOptions().map_entry:
        key, value = (_type(each, asked=asked) for each in message.fields)
        return dict[key, value]  # type: ignore[valid-type]
    elif message.full_name == "google.protobuf.Timestamp":
        kind = _MOMENT if asked else datetime
    else:
        kind = request_model(message) if asked else reply_model(message)
    return list[kind] if field.is_repeated else kind
