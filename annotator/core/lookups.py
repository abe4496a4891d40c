"""Case-insensitive lookups that know every alphabet. SQLite's own ignore case only for ASCII."""

import unicodedata
from typing import Any

from django.db.backends.signals import connection_created
from django.db.models import CharField, Lookup, TextField, lookups


def folded(text: object) -> str | None:
    return unicodedata.normalize("NFC", text).casefold() if isinstance(text, str) else None


class _Folding(Lookup):
    template: str

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        if not isinstance(self.rhs, str) or self.rhs.isascii():  # SQLite is much quicker by itself
            return self.as_sql(compiler, connection)
        column, parameters = self.process_lhs(compiler, connection)
        return self.template.format(column), [*parameters, folded(self.rhs)]


class IContains(_Folding, lookups.IContains):
    template = "instr(folded({}), %s) > 0"


class IExact(_Folding, lookups.IExact):
    template = "folded({}) = %s"


def _add_function(connection: Any, **_: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("folded", 1, folded, deterministic=True)


def install() -> None:
    connection_created.connect(_add_function)
    for field in (CharField, TextField):
        field.register_lookup(IContains)
        field.register_lookup(IExact)
