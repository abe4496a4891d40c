"""Writes the browser's types of requests, answers and records from the OpenAPI schema.

python -m scripts.api_types
"""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import django

ROOT = Path(__file__).resolve().parent.parent
TYPES = ROOT / "static/src/api-types.ts"
BANNER = "/** Generated from the OpenAPI schema. Do not edit it: run `python -m scripts.api_types`. */"
COMPILER = ROOT / "node_modules/json-schema-to-typescript/dist/src/cli.js"
OPTIONS = ("--no-additionalProperties", "--unreachableDefinitions", "--maxItems=-1", "--style.printWidth=110")
# Lines that the compiler adds to comments, and that tell a reader nothing.
NOISE = r"( \*\n)? \* This interface was referenced by.*\n.*\n|( *\*\n)? *\* @(minItems|maxItems|default).*\n"


def typescript(openapi: dict[str, Any]) -> str:
    """An interface for each component, and `Endpoints`, which has keys such as "GET jobs/{}/"."""
    endpoints = {
        f"{method.upper()} {re.sub(r'{[^}]+}', '{}', path.removeprefix('/api/'))}": _endpoint(operation)
        for path, operations in openapi["paths"].items()
        for method, operation in operations.items()
    }
    definitions = dict(sorted(openapi["components"]["schemas"].items()))
    schema = _draft_4(_object(endpoints) | {"definitions": definitions}) | {"title": "Endpoints"}
    command = ["node", str(COMPILER), f"--bannerComment={BANNER}", *OPTIONS]
    text = subprocess.check_output(command, input=json.dumps(schema), encoding="utf-8")
    return re.sub(r" */\*\*\n( \*\n)* *\*/\n", "", re.sub(NOISE, "", text))


def _endpoint(operation: dict[str, Any]) -> dict[str, Any]:
    sent = operation.get("requestBody", {}).get("content", {})
    (answered,) = (response.get("content", {}) for response in operation["responses"].values())
    absent = {"schema": {"tsType": "FormData" if "multipart/form-data" in sent else "undefined"}}
    body = sent.get("application/json", absent)
    answer = answered.get("application/json", {"schema": {"tsType": "undefined"}})
    return _object({"body": body["schema"], "answer": answer["schema"]})


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _draft_4(node: Any) -> Any:
    """The compiler reads an older JSON Schema, which spells tuples and references differently."""
    if isinstance(node, list | tuple):
        return [_draft_4(each) for each in node]
    if not isinstance(node, dict):
        return node
    node = {key: _draft_4(value) for key, value in node.items()}
    if "$ref" in node:  # with anything beside it, the compiler would declare its target a second time
        return {"$ref": node["$ref"].replace("components/schemas", "definitions")}
    if "prefixItems" in node:
        node |= {"items": node.pop("prefixItems"), "additionalItems": False}
    elif node.get("type") == "array":  # or a list of at least one item would become a tuple
        node = {key: value for key, value in node.items() if key not in ("minItems", "maxItems")}
    elif node.get("type") == "object" and "properties" not in node:
        node.setdefault("additionalProperties", True)
    return node


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # which touch no real installation
    django.setup()
    from drf_spectacular.generators import SchemaGenerator

    TYPES.write_text(typescript(SchemaGenerator().get_schema(public=True)), "utf-8", newline="\n")
