"""A whole installation in one zip archive that fits any database and any storage.

It holds `backup.json`, a line of JSON for each row in `tables/`, and `files/`. Rows are restored under the
migrations that they were saved under, and then migrated, so later versions read it too.
"""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from django.apps import apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from annotator.core.errors import Refused
from annotator.projects import jobs
from annotator.projects.imports import has_its_files
from annotator.projects.models import Job
from annotator.projects.storage import open_stream, walk

BATCH = 500


class Manifest(msgspec.Struct):
    joinery: str
    migrations: list[tuple[str, str]]
    tables: dict[str, list[str]]  # their columns, by model


def back_up(path: Path) -> str:
    """Safe while the server runs: a file is stored before the row that names it, and never changes."""
    unfinished = path.with_name(f"{path.name}.unfinished")
    try:
        unfinished.touch(mode=0o600)  # it holds password hashes and private scans
        with zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            rows = _write_tables(archive)
            # Uploads first: each is deleted as soon as its import ends.
            names = sorted(walk(""), key=lambda name: not name.startswith("jobs/") or name.endswith(".zip"))
            files = sum(_write_file(archive, name) for name in names if not name.endswith(".unfinished"))
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    return f"{rows:,} rows and {files:,} files"


def restore(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = msgspec.json.decode(archive.read("backup.json"), type=Manifest)
            models = _prepare_database(manifest)
            names = [name for name in archive.namelist() if name.startswith("files/")]
            for name in names:
                with archive.open(name) as stream:
                    default_storage.save(name.removeprefix("files/"), File(stream))
            with transaction.atomic(), connection.cursor() as cursor:
                rows = sum(
                    _read_table(archive, model, manifest.tables[model._meta.label]) for model in models
                )
                for statement in connection.ops.sequence_reset_sql(no_style(), models):
                    cursor.execute(statement)
    except (zipfile.BadZipFile, zipfile.zlib.error, KeyError, msgspec.DecodeError) as error:  # type: ignore[attr-defined]
        raise Refused(f"{path.name} is damaged, or is not a Joinery backup ({error}).") from error
    call_command("migrate", verbosity=0)
    _resume_jobs()
    return f"{rows:,} rows and {len(names):,} files"


def _resume_jobs() -> None:
    """Those that were under way start again, unless their upload was gone before the backup reached it."""
    for job in Job.objects.filter(status__in=jobs.ACTIVE):
        if job.is_cancelled:
            jobs.fail(job, jobs.CANCELLED)
        elif has_its_files(job):
            Job.objects.filter(pk=job.pk).update(status=Job.Status.QUEUED, message=jobs.WAITING, attempts=0)
        else:
            jobs.fail(job, "The backup was made while this was under way. Send its files again.")


def _own_models() -> list[type[Model]]:
    return [model for model in apps.get_models() if model.__module__.startswith("annotator.")]


@contextmanager
def _one_moment() -> Iterator[None]:
    """All reads see the same moment, and nobody waits for them."""
    connection.ensure_connection()
    connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]  # SQLite's
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


def _write_tables(archive: zipfile.ZipFile) -> int:
    tables, count = {}, 0
    with _one_moment():
        for model in _own_models():
            columns = tables[model._meta.label] = [field.attname for field in model._meta.concrete_fields]
            with archive.open(f"tables/{model._meta.label}.jsonl", "w", force_zip64=True) as stream:
                for row in model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH):
                    stream.write(msgspec.json.encode(row) + b"\n")
                    count += 1
    own = {model._meta.app_label for model in _own_models()}
    migrations = [node for node in MigrationExecutor(connection).loader.graph.leaf_nodes() if node[0] in own]
    manifest = Manifest(version("joinery-annotator"), migrations, tables)
    archive.writestr("backup.json", msgspec.json.encode(manifest))
    return count


def _write_file(archive: zipfile.ZipFile, name: str) -> bool:
    with suppress(FileNotFoundError):  # an upload whose job has ended meanwhile
        with open_stream(name)[0] as source, archive.open(f"files/{name}", "w", force_zip64=True) as target:
            shutil.copyfileobj(source, target, 1 << 20)
        return True
    return False


def _prepare_database(manifest: Manifest) -> list[type[Model]]:
    """Empty tables as the backup's version had them, and their models."""
    executor, present = MigrationExecutor(connection), connection.introspection.table_names()
    if any(model._meta.db_table in present and model._base_manager.exists() for model in _own_models()):
        raise Refused("This installation is in use. Restore into a new data folder or an empty database.")
    if not set(manifest.migrations) <= set(executor.loader.graph.nodes):
        raise Refused(f"This backup was made by Joinery {manifest.joinery}. Install that, or a later one.")
    executor.migrate(manifest.migrations)
    state = executor.loader.project_state(manifest.migrations)
    return [state.apps.get_model(label) for label in manifest.tables]


def _read_table(archive: zipfile.ZipFile, model: type[Model], columns: list[str]) -> int:
    fields: list[Any] = [model._meta.get_field(column) for column in columns]
    for field in fields:
        field.auto_now = field.auto_now_add = False  # else every time would become the present

    def row(line: bytes) -> Model:
        values = zip(fields, msgspec.json.decode(line), strict=True)
        return model(**{field.attname: field.to_python(value) for field, value in values})

    count = 0
    with archive.open(f"tables/{model._meta.label}.jsonl") as lines:
        while batch := list(map(row, islice(lines, BATCH))):
            count += len(model._base_manager.bulk_create(batch))
    return count
