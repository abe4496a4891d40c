import msgspec
import pytest
from django.core.exceptions import ImproperlyConfigured
from drf_spectacular.generators import SchemaGenerator

from api.common import structs
from scripts.api_types import TYPES, typescript


def test_the_browsers_types_follow_the_schema():
    is_current = TYPES.read_text("utf-8") == typescript(SchemaGenerator().get_schema(public=True))
    assert is_current, f"{TYPES.name} is stale. Run: python -m scripts.api_types"


@pytest.mark.parametrize("name", ["LabelRecord", "Job"])
def test_a_struct_may_not_take_the_name_of_another_or_of_a_serializer(monkeypatch, name):
    monkeypatch.setitem(structs._answers, msgspec.defstruct(name, []), None)
    with pytest.raises(ImproperlyConfigured, match=name):
        SchemaGenerator().get_schema(public=True)
