from typing import Any

from django.core.management import BaseCommand

from annotator.hosting.workers import work
from annotator.projects.jobs import INTERACTIVE


class Command(BaseCommand):
    help = "The worker process that is kept free for proposals. `serve` and `worker` start it."
    requires_system_checks: list[str] = []

    def handle(self, **_: Any) -> None:
        work([INTERACTIVE], niceness=2)
