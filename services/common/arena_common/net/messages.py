"""Converts between dataclasses, the protobuf messages that have the same fields, and JSON."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar, cast

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from pydantic import TypeAdapter

Value = TypeVar("Value")
SomeMessage = TypeVar("SomeMessage", bound=Message)


def to_message(kind: type[SomeMessage], value: Any) -> SomeMessage:
    return kind(**dataclasses.asdict(value))


def from_message(kind: type[Value], message: Message) -> Value:
    """For a message with no other inside. `to_dict` takes twice as long, which a round's games would feel."""
    present = (
        field for field in message.DESCRIPTOR.fields if not field.has_presence or message.HasField(field.name)
    )
    return from_dict(kind, {field.name: getattr(message, field.name) for field in present})


def from_dict(kind: type[Value], fields: dict[str, Any]) -> Value:
    return cast(Value, _adapter(cast(type, kind)).validate_python(fields))


def to_dict(message: Message) -> dict[str, Any]:
    return MessageToDict(message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)


def to_json(value: object) -> Any:
    """Messages, dataclasses and named tuples become dicts, at any depth."""
    if isinstance(value, Message):
        return to_dict(value)
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {name: to_json(each) for name, each in value.items()}
    return [to_json(each) for each in value] if isinstance(value, list | tuple) else value


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
