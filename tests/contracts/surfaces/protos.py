import importlib
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto

import arena_proto.v1


def facts():
    for path in Path(arena_proto.v1.__file__).parent.glob("*.proto"):
        file = importlib.import_module(f"arena_proto.v1.{path.stem}_pb2").DESCRIPTOR
        for name, service in file.services_by_name.items():
            yield path.name, f"has {name}"
            for method in service.methods:
                takes = "stream " * method.client_streaming + method.input_type.name
                gives = "stream " * method.server_streaming + method.output_type.name
                yield service.full_name, f"rpc {method.name}({takes}) returns ({gives})"
        for name in (*file.message_types_by_name, *file.enum_types_by_name):
            yield path.name, f"has {name}"
        yield from _types(file.message_types_by_name.values(), file.enum_types_by_name.values())


def _types(messages, enums):
    for enum in enums:
        yield from ((enum.full_name, f"{value.name} = {value.number}") for value in enum.values)
    for message in messages:
        yield from ((message.full_name, _field(field)) for field in message.fields)
        yield from _types(message.nested_types, message.enum_types)


def _field(field):
    named = field.message_type or field.enum_type
    kind = named.name if named else FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    group = field.containing_oneof
    label = "" if not group else "optional " if group.name == f"_{field.name}" else f"oneof {group.name}: "
    return f"{label}{'repeated ' * field.is_repeated}{kind} {field.name} = {field.number}"
