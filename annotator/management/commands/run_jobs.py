from typing import Any

from django.core.management import BaseCommand

from annotator.hosting.workers import work
from annotator.projects.jobs import QUEUES
from annotator.scans.warming import warm_import


class Command(BaseCommand):
    help = "One worker process. `serve` and `worker` start these."
    requires_system_checks: list[str] = []

    def handle(self, **_: Any) -> None:
        work(QUEUES, niceness=8, prepare=warm_import)
