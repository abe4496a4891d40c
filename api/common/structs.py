"""Bodies that hold long lists of numbers. msgspec reads and writes those far faster than serializers do."""

from collections.abc import Callable
from typing import Any

import msgspec
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from annotator.core.errors import Refused
from annotator.documents.schema import SCHEMAS

from .openapi import require_all

REFERENCE = "#/components/schemas/{name}"
_requests: dict[type, None] = {}
_answers: dict[type, None] = {}


def read[S: msgspec.Struct](request: Request, shape: type[S]) -> S:
    try:
        return msgspec.json.decode(request.body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refused(f"The request is not valid: {error}.") from error


def reply(value: msgspec.Struct) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(value), "application/json", headers={"Cache-Control": "no-store"})


def described(request: type | None, response: type, **more: Any) -> Callable:
    """`extend_schema` for an endpoint that takes and returns structs."""
    _answers[response] = None
    return extend_schema(request=request and body(request), responses={200: reference(response)}, **more)


def body(shape: type) -> dict[str, Any]:
    _requests[shape] = None
    return {"application/json": reference(shape)}


def reference(shape: type) -> dict[str, str]:
    return {"$ref": REFERENCE.format(name=shape.__name__)}


def add_struct_schemas(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """Also lists each workbench's kinds of record, as ScanRecords and ManualRecords."""
    records = [
        kind.shape for schema in SCHEMAS.values() for kind in schema.kinds.values() if not kind.is_dict
    ]
    _, sent = msgspec.json.schema_components([*_requests, *records], ref_template=REFERENCE)
    _, components = msgspec.json.schema_components([*_requests, *records, *_answers], ref_template=REFERENCE)
    # msgspec gives two structs of one name longer names, which `reference` would miss.
    names = {shape.__name__ for shape in (*_requests, *records, *_answers)}
    if twice := (names - components.keys()) | (components.keys() & result["components"]["schemas"].keys()):
        raise ImproperlyConfigured(f"Two structs or serializers have one name: {', '.join(sorted(twice))}.")
    for name in components.keys() - sent.keys():
        require_all(components[name])  # an answer spells out its defaults
    for document, schema in SCHEMAS.items():
        kinds = {
            name: (msgspec.json.schema if kind.is_dict else reference)(kind.shape)
            for name, kind in schema.kinds.items()
        }
        components[f"{document.title()}Records"] = {
            "type": "object",
            "properties": kinds,
            "required": [*kinds],
        }
    result["components"]["schemas"] |= components
    return result
