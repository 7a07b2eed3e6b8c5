"""A request's fields, whether they come as JSON, as a form or in the address."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json
from starlette.requests import Request

from tolka.errors import InputError

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

Code = Annotated[str, Field(min_length=1, max_length=35)]
Text = Annotated[str, Field(min_length=1)]

_MAX_FIELDS = 10_000


class Shape(BaseModel):
    """A request or an answer. The docstrings of its fields go into the OpenAPI description."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    @classmethod
    def read(cls, fields: Mapping[str, Any]) -> Self:
        """Clients send an option that they don't use as null, or in a form as empty."""
        declared = cls.model_fields.items()
        options = [
            name for name, each in declared if not each.is_required() and each.default is not None
        ]
        unused = [name for name in options if fields.get(name) in (None, "")]
        return cls.model_validate({k: v for k, v in fields.items() if k not in unused})


async def read_fields(request: Request) -> dict[str, Any]:
    """The body's fields over those of the address. One that is repeated is a list."""
    fields = _form(request.scope["query_string"])
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    body = await request.body()
    if kind == MULTIPART:
        form = await request.form(max_files=1, max_fields=_MAX_FIELDS, max_part_size=len(body))
        try:
            items = [
                (name, value if isinstance(value, str) else (value.filename, await value.read()))
                for name, value in form.multi_items()
            ]
        finally:
            await form.close()
        fields |= _gather(items)
    elif body:
        # `curl -d` calls whatever it sends a form.
        fields |= _json(body) if kind.endswith("json") or body[:1] == b"{" else _form(body)
    request.scope["fields"] = fields
    return fields


def documented(shape: type[BaseModel], *kinds: str) -> dict[str, Any]:
    """The OpenAPI description of a body, since FastAPI reads only one kind of body for a route."""
    content = {kind: {"schema": shape.model_json_schema()} for kind in kinds}
    return {"requestBody": {"required": True, "content": content}}


def documented_query(shape: type[BaseModel]) -> dict[str, Any]:
    schema = shape.model_json_schema()
    required = schema.get("required", ())
    return {
        "parameters": [
            {"name": name, "in": "query", "required": name in required, "schema": each}
            for name, each in schema["properties"].items()
        ]
    }


def _json(body: bytes) -> dict[str, Any]:
    try:
        fields = from_json(body.decode("utf-8-sig"), cache_strings="keys")
    except ValueError as error:
        raise InputError(f"Invalid JSON format: {error}") from None
    if not isinstance(fields, dict):
        raise InputError("Invalid JSON format: send an object.")
    return fields


def _form(encoded: bytes) -> dict[str, Any]:
    # Starlette would read unescaped bytes, as `curl -d` sends them, as Latin-1.
    try:
        pairs = parse_qsl(encoded.decode(), True, errors="strict", max_num_fields=_MAX_FIELDS)
    except UnicodeDecodeError:
        raise InputError("The request is not in UTF-8. Send it in UTF-8.") from None
    except ValueError:
        raise InputError(f"The form has over {_MAX_FIELDS:,} fields. Send fewer.") from None
    return _gather(pairs)


def _gather(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in lists.items()}
