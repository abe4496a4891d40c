"""What is said about labels beyond their names: the values of fields, relations and descriptions."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

MAX_FIELDS = 100
MAX_RELATION_KINDS = 50
MAX_CHOICES = 500
MAX_NAME = 80
MAX_TEXT = 2000
MAX_DESCRIBED = 200  # the labels of one description

# No control characters, which XML files cannot hold. A text may have tabs and line ends.
Name = Annotated[str, msgspec.Meta(pattern=r"^[^\x00-\x1f\x7f]*\Z", min_length=1, max_length=MAX_NAME)]
Text = Annotated[
    str, msgspec.Meta(pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f]*\Z", min_length=1, max_length=MAX_TEXT)
]
Whole = Annotated[int, msgspec.Meta(ge=-(10**15), le=10**15)]
Real = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]
Value = bool | Whole | Real | Text | Annotated[list[Name], msgspec.Meta(min_length=1, max_length=MAX_CHOICES)]
FieldType = Literal["choice", "choices", "flag", "number", "text"]
Scope = Literal["objects", "parts", "both"]


class FieldDefinition(msgspec.Struct, omit_defaults=True, rename="camel"):
    """As a file states it, so that another project can take it up."""

    name: Name
    type: FieldType
    choices: Annotated[list[Name], msgspec.Meta(max_length=MAX_CHOICES)] = []
    applies_to: Scope = "both"
    categories: Annotated[list[Name], msgspec.Meta(max_length=5000)] = []  # none means all
    is_carried: bool = True  # to rescans


@dataclass(frozen=True)
class Relation:
    """Such as "switch.1 controls lamp.2". Its ends are indices into the labels."""

    kind: str
    source: int
    target: int


@dataclass(frozen=True)
class Description:
    text: str
    labels: tuple[int, ...]
