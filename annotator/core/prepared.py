"""Queries whose SQL is built once. Saving a stroke takes a dozen, and building one costs more than its run.

A decorated function gets a placeholder for each UUID, number, text and time, alone or in a list that is not
empty, and must only pass those on to the ORM. It is called again for each new value of any other argument.
"""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any
from uuid import UUID

from django.db import connection, models
from django.db.models.query import ModelIterable
from django.db.models.sql import UpdateQuery

FIELDS: dict[type, models.Field] = {
    UUID: models.UUIDField(),
    int: models.BigIntegerField(),
    float: models.FloatField(),
    str: models.TextField(),
    datetime: models.DateTimeField(),
}
Update = tuple[models.QuerySet, dict[str, Any]]


class Placeholder(models.Expression):
    def __init__(self, position: int, output_field: models.Field) -> None:
        super().__init__(output_field)
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def prepared[**P](build: Callable[P, models.QuerySet | Update]) -> Callable[P, list[Any]]:
    """Gives a queryset's plain models or `values_list` rows. With new values beside it, updates them."""

    @lru_cache(maxsize=256)
    def plan(*shapes: Any) -> tuple[Any, Any, str, Any, Any]:
        positions = iter(range(1 << 30))
        built = build(*(_stand_in(shape, positions) for shape in shapes))  # type: ignore[call-arg]
        rows, changes = built if isinstance(built, tuple) else (built, None)
        query: Any = rows.query
        if changes:
            query = query.chain(UpdateQuery)
            query.add_update_values(changes)
        compiler = query.get_compiler("default")
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column[0] for column in compiler.select or ()])
        return (
            rows.model if rows._iterable_class is ModelIterable else None,
            compiler,
            sql,
            parameters,
            converters,
        )

    @wraps(build)
    def run(*arguments: Any) -> list[Any]:
        model, compiler, sql, parameters, converters = plan(*map(_shape, arguments))
        flat = (value for each in arguments for value in (each if type(each) is list else [each]))
        values = [
            FIELDS[type(each)].get_db_prep_value(each, connection) for each in flat if type(each) in FIELDS
        ]
        with connection.cursor() as cursor:
            cursor.execute(sql, [values[it.position] if type(it) is Placeholder else it for it in parameters])
            rows = (
                list(compiler.apply_converters(cursor.fetchall(), converters)) if cursor.description else []
            )
        return [model.from_db("default", None, row) if model else tuple(row) for row in rows]

    return run  # type: ignore[return-value]


def _shape(value: Any) -> Any:
    return (
        tuple(map(_shape, value)) if type(value) is list else type(value) if type(value) in FIELDS else value
    )


def _stand_in(shape: Any, positions: Iterator[int]) -> Any:
    if type(shape) is tuple:
        return [_stand_in(each, positions) for each in shape]
    return Placeholder(next(positions), FIELDS[shape]) if shape in FIELDS else shape
