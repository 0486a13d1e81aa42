"""Declares a gRPC method as a staff route. The console's forms send the same operations."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.json_format import ParseDict, ParseError
from pydantic import create_model

from arena_common.errors import reraising
from arena_common.net.messages import to_dict
from arena_gateway.api.routing import ROUTES, Route
from arena_gateway.models.base import Model, PageQuery
from arena_gateway.models.messages import reply_model, request_model
from arena_gateway.web.calls import Access, Call
from arena_gateway.web.forms import Form
from arena_gateway.web.inputs import checked
from arena_gateway.web.problems import Problem

ASSISTANT, INSTRUCTOR = Access.STAFF, Access.INSTRUCTOR
TIMEOUT_SECONDS = 3600  # publishing the final reads all of its games


@dataclass(frozen=True)
class Operation:
    rpc: MethodDescriptor
    access: Access
    takes: type[Model]
    fixed: Mapping[str, Any]

    async def send(self, call: Call, given: Model | None = None) -> Any:
        """Gives the reply, or a list if it streams. The path's parts fill the fields of their names."""
        wanted = self.rpc.input_type
        fields = given.model_dump(mode="json", exclude_none=True) if given else {}
        if isinstance(given, PageQuery):
            fields["page"] = {"number": given.page, "size": fields.pop("per_page")}
        known = {**self.fixed, **call.request.match_info, "actor": call.actor}
        fields |= {name: value for name, value in known.items() if name in wanted.fields_by_name}
        stub = getattr(call.backend, self.rpc.containing_service.name.lower())
        with reraising(ParseError, partial(Problem, 400)):
            request = ParseDict(fields, message_factory.GetMessageClass(wanted)())
        reply = getattr(stub, self.rpc.name)(request, timeout=TIMEOUT_SECONDS)
        return [each async for each in reply] if self.rpc.server_streaming else await reply

    def read_form(self, form: Form) -> Model:
        """An empty input is left out. A list may be several inputs, or one with spaces or commas in it."""
        fields: dict[str, Any] = {}
        for name, value in form.pairs:
            if name not in self.takes.model_fields or not value.strip():
                continue
            if self.rpc.input_type.fields_by_name[name].is_repeated:
                fields.setdefault(name, []).extend(value.replace(",", " ").split())
            else:
                fields[name] = value.strip()
        return checked(self.takes, fields)


def operation(method: str, path: str, name: str, access: Access, summary: str, **fixed: Any) -> Operation:
    """`name` is like "Rounds.StartLeague". A GET takes its fields as a query, and the others as a body.

    `fixed` are fields that the caller does not choose.
    """
    rpc = descriptor_pool.Default().FindMethodByName(f"arena.v1.{name}")
    made = Operation(
        rpc, access, request_model(rpc.input_type, ("actor", *fixed, *re.findall(r"{(\w+)}", path))), fixed
    )
    gives: Any = reply_model(rpc.output_type)
    if rpc.server_streaming:
        gives = create_model(f"{gives.__name__}List", __base__=Model, items=list[gives])

    async def handler(call: Call, **given: Model) -> Any:
        reply = await made.send(call, *given.values())
        return gives(items=list(map(to_dict, reply))) if rpc.server_streaming else gives.of(reply)

    handler.__name__, handler.__doc__ = f"staff_{rpc.name}", summary
    handler.__annotations__ = {"return": gives}
    if made.takes.model_fields:
        handler.__annotations__["query" if method == "GET" else "body"] = made.takes
    errors = {404: "Something that it names does not exist.", 409: "It can't be done now; `detail` says why."}
    ROUTES.append(Route(method, f"/staff{path}", handler, access=access, errors=errors))
    return made
