import json
from types import SimpleNamespace

from arena_common.settings import Settings
from arena_gateway.api import ROUTES, openapi
from arena_gateway.api.routing import PREFIX
from arena_gateway.service import make_app
from arena_gateway.web.calls import Access

LEVELS = (Access.PUBLIC, Access.SIGNED_IN, Access.APPROVED, Access.STAFF, Access.INSTRUCTOR)


def facts():
    document = openapi.document(ROUTES)
    schemas, taken = document["components"]["schemas"], set()
    for route in ROUTES:
        name = f"{route.method} {PREFIX}{route.path}"
        operation = document["paths"][route.path][route.method.lower()]
        yield from ((name, f"needs {level.name}") for level in LEVELS[1 : LEVELS.index(route.access) + 1])
        for parameter in operation["parameters"]:
            yield from _input(name, parameter["name"], parameter["schema"], parameter["required"])
        for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
            yield name, f"takes {media_type}"
            model = _model(body["schema"])
            taken.add(model)
            schema = schemas.get(model, body["schema"])
            for field, each in schema["properties"].items():
                yield from _input(name, field, each, field in schema.get("required", ()))
        for status, response in operation["responses"].items():
            bodies = response.get("content", {}) if int(status) < 400 else {}
            yield name, f"answers {status}"
            yield from ((name, f"gives {media} {_type(body['schema'])}") for media, body in bodies.items())
    for model in schemas.keys() - taken:
        yield from ((model, f"may be {value}") for value in _values(schemas[model]))
        for field, schema in schemas[model].get("properties", {}).items():
            yield model, f"{field}: {_type(schema)}"
            yield from ((model, f"{field} may be {value}") for value in _values(schema))
    served = make_app(SimpleNamespace(settings=Settings())).router.routes()
    yield from ((f"GET {each.resource.canonical}", "is served") for each in served if each.method == "GET")


def _input(operation, name, schema, required):
    for choice in schema.get("anyOf", [schema]):
        yield operation, f"takes {name}: {_type(choice)}"
    yield from ((operation, f"takes {name} = {value}") for value in _values(schema))
    if schema.get("default") is not None:
        yield operation, f"{name} defaults to {json.dumps(schema['default'])}"
    if required:
        yield operation, f"needs {name}"


def _model(schema):
    return schema.get("$ref", "").rpartition("/")[2]


def _type(schema):
    if "anyOf" in schema:
        return " or ".join(sorted(map(_type, schema["anyOf"])))
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type, schema['prefixItems']))}]"
    if "items" in schema:
        return f"list of ({_type(schema['items'])})"
    if isinstance(schema.get("additionalProperties"), dict):
        return f"map of ({_type(schema['additionalProperties'])})"
    return _model(schema) or schema.get("format") or schema.get("type", "any")


def _values(schema):
    return [json.dumps(value) for each in schema.get("anyOf", [schema]) for value in each.get("enum", ())]
