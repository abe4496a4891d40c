from drf_spectacular.generators import SchemaGenerator

from scripts.api_types import TYPES, typescript


def test_the_browsers_types_follow_the_schema():
    is_current = TYPES.read_text("utf-8") == typescript(SchemaGenerator().get_schema(public=True))
    assert is_current, f"{TYPES.name} is stale. Run: python -m scripts.api_types"
