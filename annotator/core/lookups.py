"""Case-insensitive lookups that know every alphabet, however an accent was typed.

SQLite's own ignore case only for ASCII, and so do PostgreSQL's in some locales.
"""

import unicodedata
from typing import Any

from django.db.backends.signals import connection_created
from django.db.models import CharField, Lookup, TextField, lookups


def folded(text: object) -> str | None:
    return unicodedata.normalize("NFC", text).casefold() if isinstance(text, str) else None


class _Folding(Lookup):
    templates: dict[str, str]  # by database, from the folded column and the folded text

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        return self._compared(compiler, connection, "folded({})")

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self._compared(compiler, connection, 'upper(normalize({}, NFC) COLLATE "und-x-icu")')

    def _compared(self, compiler: Any, connection: Any, folding: str) -> Any:
        if not isinstance(self.rhs, str) or self.rhs.isascii():  # the database is much quicker by itself
            return self.as_sql(compiler, connection)
        column, parameters = self.process_lhs(compiler, connection)
        sql = self.templates[connection.vendor].format(folding.format(column), folding.format("%s"))
        return sql, (*parameters, self.rhs)


class IContains(_Folding, lookups.IContains):
    templates = {"sqlite": "instr({}, {}) > 0", "postgresql": "strpos({}, {}) > 0"}


class IExact(_Folding, lookups.IExact):
    templates = dict.fromkeys(("sqlite", "postgresql"), "{} = {}")


def _add_function(connection: Any, **_: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("folded", 1, folded, deterministic=True)


def install() -> None:
    connection_created.connect(_add_function)
    for field in (CharField, TextField):
        field.register_lookup(IContains)
        field.register_lookup(IExact)
