"""The OpenAPI document, made from the routes themselves."""

from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from arena_gateway.api.routing import PREFIX, Route
from arena_gateway.web.calls import Access
from arena_gateway.web.problems import MEDIA_TYPE, ProblemDetails

_SCHEMAS = "#/components/schemas/"
_SECRET = {"name": "secret", "in": "path", "required": True, "schema": {"type": "string"}}
_ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "integer", "minimum": 1}}
_HANDLE = {"name": "handle", "in": "path", "required": True, "schema": {"type": "string"}}
_BYTES = {"type": "string", "format": "binary"}
_FILE = {"type": "object", "required": ["file"], "properties": {"file": _BYTES}}


def document(routes: Sequence[Route]) -> dict[str, Any]:
    used = [route.models[part] for route in routes for part in ("return", "body") if part in route.models]
    used.append(ProblemDetails)
    _, schemas = models_json_schema(
        [(model, "serialization") for model in dict.fromkeys(used)], ref_template=_SCHEMAS + "{model}"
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


def errors_of(route: Route) -> dict[int, str]:
    errors = {401: "The token is unknown.", 503: "A part of the arena is down."}
    if route.access is not Access.PUBLIC:
        errors |= {401: "The token is missing or unknown.", 403: "The account may not do this."}
    if "{" in route.path:
        errors[404] = "It does not exist, or is someone else's."
    if route.models.keys() & {"query", "body"}:
        errors[400] = "A parameter is wrong."
    return dict(sorted((errors | dict(route.errors)).items()))


def _operation(route: Route) -> dict[str, Any]:
    operation: dict[str, Any] = {
        "operationId": route.handler.__name__,
        "summary": route.handler.__doc__,
        "security": [*([{}] if route.access is Access.PUBLIC else []), {"token": []}],
        "parameters": [each for each in (_ID, _SECRET, _HANDLE) if f"{{{each['name']}}}" in route.path],
    }
    if "query" in route.models:
        schema = route.models["query"].model_json_schema()
        operation["parameters"] += [
            {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": each}
            for name, each in schema["properties"].items()
        ]
    if "body" in route.models:
        operation["requestBody"] = {"required": True, **_content("application/json", route.models["body"])}
    if route.takes_file:
        operation["requestBody"] = {"required": True, "content": {"multipart/form-data": {"schema": _FILE}}}
    success = _content(route.media_type, route.models.get("return")) if route.status != 204 else {}
    operation["responses"] = {
        str(route.status): {"description": HTTPStatus(route.status).phrase, **success},
        **{
            str(status): {"description": description, **_content(MEDIA_TYPE, ProblemDetails)}
            for status, description in errors_of(route).items()
        },
    }
    return operation


def _content(media_type: str, model: type[BaseModel] | None) -> dict[str, Any]:
    return {"content": {media_type: {"schema": {"$ref": _SCHEMAS + model.__name__} if model else _BYTES}}}
