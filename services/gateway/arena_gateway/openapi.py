"""The OpenAPI document, made from the routes themselves."""

from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from arena_gateway.problems import MEDIA_TYPE, ProblemDetails
from arena_gateway.routing import PREFIX, Route

_SCHEMAS = "#/components/schemas/"
_ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "integer", "minimum": 1}}
_FILE = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": {"type": "string", "format": "binary"}},
}


def document(routes: Sequence[Route]) -> dict[str, Any]:
    models: list[type[BaseModel]] = [*dict.fromkeys(route.reply for route in routes), ProblemDetails]
    _, schemas = models_json_schema(
        [(model, "serialization") for model in models], ref_template=_SCHEMAS + "{model}"
    )
    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Othello Arena", "version": version("othello-arena")},
        "servers": [{"url": PREFIX}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route) -> dict[str, Any]:
    operation: dict[str, Any] = {"operationId": route.handler.__name__, "summary": route.handler.__doc__}
    errors = {**route.errors, 503: "A part of the arena is down."}
    if not route.public:
        operation["security"] = [{"token": []}]
        errors |= {401: "The token is missing or unknown.", 403: "The account may not do this."}
    if "{id}" in route.path:
        operation["parameters"] = [_ID]
        errors[404] = "It does not exist, or is someone else's."
    if route.takes_file:
        operation["requestBody"] = {"required": True, "content": {"multipart/form-data": {"schema": _FILE}}}
    operation["responses"] = {
        str(route.status): _response(HTTPStatus(route.status).phrase, "application/json", route.reply),
        **{str(status): _response(errors[status], MEDIA_TYPE, ProblemDetails) for status in sorted(errors)},
    }
    return operation


def _response(description: str, media_type: str, model: type[BaseModel]) -> dict[str, Any]:
    return {
        "description": description,
        "content": {media_type: {"schema": {"$ref": _SCHEMAS + model.__name__}}},
    }
