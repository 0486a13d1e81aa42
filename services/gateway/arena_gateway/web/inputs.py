"""Checks a query, a form or a body against its model. A refusal says all that the field takes."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from arena_gateway.web.problems import Problem

Input = TypeVar("Input", bound=BaseModel)

_KINDS = {"integer": "a whole number", "number": "a number", "boolean": "true or false", "string": "text"}


def checked(model: type[Input], values: Mapping[str, Any] | bytes) -> Input:
    """Bytes are JSON."""
    try:
        return (
            model.model_validate_json(values) if isinstance(values, bytes) else model.model_validate(values)
        )
    except ValidationError as error:
        raise Problem(400, _complaint(model, error.errors()[0])) from error


def _complaint(model: type[BaseModel], error: Mapping[str, Any]) -> str:
    if error["type"] == "value_error":  # one of the model's own
        return str(error["ctx"]["error"])
    if not error["loc"]:
        return "The body is not a JSON object; send one, in UTF-8."
    name = error["loc"][0]
    if error["type"] == "extra_forbidden":
        return f"There is no field called {str(error['loc'][-1])[:40]!r}; /api/v1/openapi.json lists them."
    wanted = _wanted(model.model_json_schema()["properties"][name])
    return f"{name} is missing; give {wanted}." if error["type"] == "missing" else f"{name} must be {wanted}."


def _wanted(schema: Mapping[str, Any]) -> str:
    schema = schema.get("anyOf", [schema])[0]  # an optional field's other choice is null
    if "enum" in schema:
        return f"one of {', '.join(map(str, schema['enum']))}"
    kind = _KINDS.get(schema.get("type", ""), "as /api/v1/openapi.json describes it")
    if schema.keys() >= {"minimum", "maximum"}:
        return f"{kind} from {schema['minimum']:,} to {schema['maximum']:,}"
    if "maxLength" in schema:
        return f"{kind} of {schema.get('minLength', 0)} to {schema['maxLength']:,} characters"
    return kind
