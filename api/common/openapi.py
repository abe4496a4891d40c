"""What the OpenAPI schema needs to be exact, since the browser's types are generated from it."""

from typing import Any

from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers


def json_field(shape: Any, **options: Any) -> serializers.JSONField:
    """A JSON field whose contents are described by a type hint, or by a piece of JSON Schema."""

    @extend_schema_field(shape if isinstance(shape, dict) else resolve_type_hint(shape))
    class Described(serializers.JSONField):
        pass

    return Described(**options)


def require_all(component: dict[str, Any]) -> None:
    if component.get("properties"):
        component["required"] = list(component["properties"])


def require_answered_fields(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """A serializer answers with all of its fields, even those that a request may leave out."""
    for name, component in result["components"]["schemas"].items():
        if not name.endswith("Request"):
            require_all(component)
    return result
