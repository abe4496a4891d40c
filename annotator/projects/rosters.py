"""Inviting a whole class at once."""

from dataclasses import dataclass

from django.db import transaction

from annotator.core.access import Role
from annotator.formats.errors import FormatError
from annotator.formats.spreadsheets import read_table

from .models import Project, User
from .people import invitation_path

MOST = 1000
COLUMNS = {
    "name": ("full name", "student", "student name"),
    "first name": ("given name", "forename"),
    "last name": ("family name", "surname"),
    "username": ("user", "login"),
    "email": ("email address", "mail"),
    "role": (),
}


@dataclass
class Invited:
    name: str
    email: str
    role: str
    link: str


@transaction.atomic
def invite_roster(project: Project, admin: User, file: str, data: bytes, address: str) -> list[Invited]:
    """A link for each person, or an error and none."""
    rows = read_table(file, data, COLUMNS, ["name", "username", "email", "last name"])
    if not 0 < len(rows) <= MOST:
        raise FormatError(file, f"a roster must list from 1 to {MOST:,} people.")
    invited: dict[str | int, Invited] = {}
    for row in rows:
        cells = dict.fromkeys(COLUMNS, "") | row.cells
        email, role = cells["email"], cells["role"].lower().replace("student", "") or Role.ANNOTATOR.value
        name = (
            cells["name"]
            or f"{cells['first name']} {cells['last name']}".strip()
            or cells["username"]
            or email
        )
        if not name:
            raise FormatError(file, f"line {row.line} names nobody.")
        if role not in Role.values:
            raise FormatError(
                file, f'line {row.line}: the role "{role[:40]}" must be annotator, verifier or admin.'
            )
        # Two people can share a name, but not an address or a username.
        key = email.casefold() or cells["username"].casefold() or row.line
        if key not in invited:
            username = (cells["username"] or email.partition("@")[0])[:150]
            path = invitation_path(project, admin, role, name, username)
            invited[key] = Invited(name, email, role, address + path)
        elif invited[key].name.casefold() != name.casefold():
            raise FormatError(file, f"line {row.line}: {key} stands earlier, for {invited[key].name}.")
        elif invited[key].role != role:
            raise FormatError(file, f"line {row.line}: {name} stands earlier with another role.")
    return list(invited.values())
