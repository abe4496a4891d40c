from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from annotator.core.errors import Refused
from annotator.projects.models import Project


class JoineryCommand(BaseCommand):
    """Works on a new, empty data folder."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback"}
    suppressed_base_arguments |= {"--no-color", "--force-color"}
    migrates = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.migrates:
                _migrate()
            return super().execute(*args, **options)
        except Refused as refusal:
            raise CommandError(refusal) from refusal
        except OperationalError as error:
            raise CommandError(f"Cannot use the database: {error}") from error
        except OSError as error:
            raise CommandError(error) from error


def project_named(name: str) -> Project:
    projects = Project.objects.filter(deleted_at=None).order_by("name")
    if found := projects.filter(name=name.strip()).first():
        return found
    names = ", ".join(projects.values_list("name", flat=True)) or "none"
    raise CommandError(f'There is no project "{name}". The projects are: {names}.')


def _migrate() -> None:
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
