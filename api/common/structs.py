"""Bodies that hold long lists of numbers. msgspec reads and writes those far faster than serializers do."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from annotator.core.errors import Refused
from annotator.documents.schema import SCHEMAS

S = TypeVar("S", bound=msgspec.Struct)
_described: dict[type, None] = {}


def read(request: Request, shape: type[S]) -> S:
    try:
        return msgspec.json.decode(request.body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refused(f"The request is not valid: {error}.") from error


def reply(value: msgspec.Struct) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(value), "application/json", headers={"Cache-Control": "no-store"})


def described(request: type | None, response: type, **more: Any) -> Callable:
    """`extend_schema` for an endpoint that takes and returns structs."""
    return extend_schema(request=request and body(request), responses={200: _reference(response)}, **more)


def body(shape: type) -> dict[str, Any]:
    return {"application/json": _reference(shape)}


def _reference(shape: type) -> dict[str, str]:
    _described[shape] = None
    return {"$ref": f"#/components/schemas/{shape.__name__}"}


def add_struct_schemas(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    records = [kind.shape for schema in SCHEMAS.values() for kind in schema.kinds.values()]
    _, components = msgspec.json.schema_components(
        [*_described, *records], ref_template="#/components/schemas/{name}"
    )
    result["components"]["schemas"] |= components
    return result
