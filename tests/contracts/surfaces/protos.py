"""The gRPC calls that staff may make, and the types that those reach. Calls between services are free."""

import importlib
import pkgutil

from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from google.protobuf.descriptor_pool import Default

SERVICE_PACKAGES = ("arena_envd", "arena_registry", "arena_sandboxd", "arena_scheduler")
STAFF_ROLE = "admin"


def facts():
    seen = set()
    for method in staff_methods():
        takes = "stream " * method.client_streaming + method.input_type.name
        gives = "stream " * method.server_streaming + method.output_type.name
        yield method.containing_service.full_name, f"rpc {method.name}({takes}) returns ({gives})"
        for message in (method.input_type, method.output_type):
            yield from _reached_from(message, seen)


def staff_methods():
    """Those whose handler names the staff's role in its `@callers`."""
    for name, servicer in _servicers():
        for method in Default().FindServiceByName(f"arena.v1.{name}").methods:
            if STAFF_ROLE in getattr(getattr(servicer, method.name), "callers", ()):
                yield method


def _servicers():
    """Each class that implements a gRPC service, with the name of that service."""
    for package in map(importlib.import_module, SERVICE_PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for value in vars(importlib.import_module(module.name)).values():
                if isinstance(value, type) and value.__module__ == module.name:
                    for base in value.__mro__:
                        if base.__module__.startswith("arena_proto."):
                            yield base.__name__.removesuffix("Servicer"), value


def _reached_from(message, seen):
    if message.full_name in seen or message.file.package != "arena.v1":
        return
    seen.add(message.full_name)
    for field in message.fields:
        yield message.full_name, _field(field)
        if enum := field.enum_type:
            yield from ((enum.full_name, f"{value.name} = {value.number}") for value in enum.values)
        if field.message_type:
            yield from _reached_from(field.message_type, seen)


def _field(field):
    named = field.message_type or field.enum_type
    kind = named.name if named else FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    group = field.containing_oneof
    label = "" if not group else "optional " if group.name == f"_{field.name}" else f"oneof {group.name}: "
    return f"{label}{'repeated ' * field.is_repeated}{kind} {field.name} = {field.number}"
