from contextlib import suppress
from typing import Any

from django.conf import settings

from annotator.hosting.supervisor import supervise
from annotator.management.base import JoineryCommand


class Command(JoineryCommand):
    help = "Runs jobs and no web server, for another machine. JOINERY_WORKERS says how many at once."

    def handle(self, **_: Any) -> None:
        with suppress(KeyboardInterrupt):
            supervise(settings.WORKERS)
